"""`review`: a person labels answers, and the judge is scored against those labels."""
