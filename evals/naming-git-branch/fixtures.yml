# yaml-language-server: $schema=../../schemas/fixtures.schema.json
# Without the skill the embedded model rambles, and the first words already decide these assertions.
max_tokens: 40
fixtures:
  - name: feature-pdf-export
    prompt: "Je commence l'export PDF des devis, comment j'appelle ma branche ?"
    assertions:
      - &fires {type: triggered, value: true}
      - &feature {type: matches, pattern: '^feature/[a-z0-9]+(-[a-z0-9]+)*$'}

  - name: fix-password-reset
    prompt: "Nom de branche pour corriger le lien de réinitialisation du mot de passe"
    assertions:
      - *fires
      - &fix {type: matches, pattern: '^fix/[a-z0-9]+(-[a-z0-9]+)*$'}

  - name: english-feature
    prompt: "Suggest a branch name for adding search filters"
    assertions: [*fires, *feature]

  - name: english-fix
    prompt: "I need to fix the crash on startup. What should my branch be called?"
    assertions: [*fires, *fix]

  - name: corrected-in-a-second-turn
    turns:
      - "Suggest a branch name for the new checkout page"
      - "Sorry, the page exists and it is broken. What do I call that branch?"
    assertions:
      - *fires
      - {<<: *feature, turn: 1}
      - *fix

  - name: not-for-commit-messages
    prompt: "Écris le message de commit pour la page de contact"
    assertions:
      - &silent {type: triggered, value: false}

  - name: not-for-other-names
    prompt: "Trouve un prénom pour mon chat"
    assertions: [*silent]
