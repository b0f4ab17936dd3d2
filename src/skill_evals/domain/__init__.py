"""What nearly every folder uses: subjects, fixtures, transcripts, results, errors and limits."""
