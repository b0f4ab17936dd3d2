- id: skill-evals-lint
  name: skill-evals lint
  description: Checks skills, fixtures and reports, with no model.
  entry: skill-evals lint
  language: python
  pass_filenames: false
  files: (^|/)(SKILL\.md$|evals/|(eval_queries|trigger[-_]eval|triggers)\.(json|ya?ml)$)|\.agent\.md$
