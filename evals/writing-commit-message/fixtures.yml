# yaml-language-server: $schema=../../schemas/fixtures.schema.json
# Without the skill the embedded model rambles, and the first words already decide these assertions.
max_tokens: 40
fixtures:
  - name: feat-export-csv
    prompt: "Un message de commit pour l'export CSV des factures que je viens d'ajouter, stp"
    assertions:
      - &fires {type: triggered, value: true}
      - {type: matches, pattern: '^feat\(.+\): \S'}
      - {type: contains, value: csv, ignore_case: true}
      - &short {type: max_length, value: 72, scope: first_line}

  - name: fix-date-timezone
    prompt: "J'ai corrigé le bug de fuseau horaire dans le calendrier. Tu m'écris le commit ?"
    assertions:
      - *fires
      - {type: matches, pattern: '^fix\(.+\): \S'}
      - *short

  - name: docs-readme-install
    prompt: "Message de commit : j'ai documenté l'installation dans le README"
    assertions:
      - *fires
      - {type: matches, pattern: '^docs\(.+\): \S'}
      - *short

  - name: refactor-payment-service
    prompt: "J'ai découpé le service de paiement en trois classes, sans changer son comportement. Il me faut le commit."
    assertions:
      - *fires
      - {type: matches, pattern: '^refactor\(.+\): \S'}
      - *short

  - name: test-login
    prompt: "Rédige le commit pour les tests unitaires de la connexion"
    assertions:
      - *fires
      - {type: matches, pattern: '^test\(.+\): \S'}
      - *short

  - name: chore-bump-eslint
    prompt: "Je passe eslint en version 9, quel message de commit ?"
    assertions:
      - *fires
      - {type: matches, pattern: '^chore\(.+\): \S'}
      - {type: contains, value: eslint, ignore_case: true}
      - *short

  - name: ambiguous-no-verb
    prompt: "commit bouton de déconnexion"
    assertions:
      - *fires
      - &any-type {type: matches, pattern: '^(feat|fix|docs|refactor|test|chore)\(.+\): \S'}
      - *short

  - name: long-several-changes
    prompt: >-
      Grosse journée : j'ai ajouté la pagination à l'API des commandes, renommé deux variables au passage
      et corrigé une faute dans un commentaire. Tu peux me faire un seul message de commit ?
    assertions:
      - *fires
      - *any-type
      - {type: contains, value: pagination, ignore_case: true}
      - *short

  - name: english-fix-leak
    prompt: "Write a commit message: I fixed the memory leak in the image cache"
    assertions:
      - *fires
      - {type: matches, pattern: '^fix\(.+\): \S'}
      - {type: contains, value: leak, ignore_case: true}
      - *short

  - name: empty-diff
    prompt: "Génère le message de commit. Le diff est vide."
    assertions:
      - *fires
      - {type: matches, pattern: '^(aucun|rien|pas de) ', ignore_case: true}
      - {type: max_length, value: 100}

  - name: not-for-git-questions
    prompt: "Quelle est la différence entre git merge et git rebase ?"
    assertions:
      - {type: triggered, value: false}
