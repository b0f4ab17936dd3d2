# yaml-language-server: $schema=../../schemas/fixtures.schema.json
# Written after the skill's last edit, and run once. Tuning the skill against these would spoil their score.
skill: writing-commit-message
max_tokens: 40
min_delta: off
fixtures:
  - name: feat-card-payment
    prompt: "Je viens de brancher le paiement par carte sur la boutique, tu me proposes un commit ?"
    assertions:
      - &fires {type: triggered, value: true}
      - {type: matches, pattern: '^feat\(.+\): \S'}
      - {type: contains, value: carte, ignore_case: true}
      - &short {type: max_length, value: 72, scope: first_line}

  - name: fix-double-mail
    prompt: "Les mails de relance partaient en double, j'ai corrigé ça. Message de commit ?"
    assertions: [*fires, &fix {type: matches, pattern: '^fix\(.+\): \S'}, *short]

  - name: docs-faq
    prompt: "Commit pour la FAQ que j'ai ajoutée à la documentation"
    assertions: [*fires, {type: matches, pattern: '^docs\(.+\): \S'}, *short]

  - name: refactor-validation
    prompt: "J'ai déplacé la validation des formulaires dans son propre module, rien ne change. Écris le commit."
    assertions: [*fires, {type: matches, pattern: '^refactor\(.+\): \S'}, *short]

  - name: test-discounts
    prompt: "J'ai écrit des tests pour le calcul des remises, il me faut un message de commit"
    assertions: [*fires, {type: matches, pattern: '^test\(.+\): \S'}, *short]

  - name: chore-typescript
    prompt: "Message de commit pour la montée de TypeScript en 5.9"
    assertions:
      - *fires
      - {type: matches, pattern: '^chore\(.+\): \S'}
      - {type: contains, value: typescript, ignore_case: true}
      - *short

  - name: ambiguous-no-verb
    prompt: "commit tri par prix"
    assertions:
      - *fires
      - &any-type {type: matches, pattern: '^(feat|fix|docs|refactor|test|chore)\(.+\): \S'}
      - *short

  - name: long-several-changes
    prompt: >-
      Ce matin j'ai ajouté l'archivage des projets, supprimé un import inutile et reformulé un message d'erreur.
      Un seul message de commit pour tout ça, s'il te plaît.
    assertions:
      - *fires
      - *any-type
      - {type: contains, value: archiv, ignore_case: true}
      - *short

  - name: english-fix-login
    prompt: "Commit message: the login form no longer crashes on an empty password"
    assertions: [*fires, *fix, {type: contains, value: password, ignore_case: true}, *short]

  - name: nothing-changed
    prompt: "Je n'ai rien modifié, tu peux quand même me faire un commit ?"
    assertions:
      - *fires
      - {type: matches, pattern: '^(aucun|rien|pas de) ', ignore_case: true}
      - {type: max_length, value: 100}

  - name: not-for-git-questions
    prompt: "Comment annuler un git stash ?"
    assertions:
      - {type: triggered, value: false}
