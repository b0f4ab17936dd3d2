# The gate on GitLab. Put the key in a masked variable named SKILL_EVALS_API_KEY.
skill-evals:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    SKILL_EVALS_PROVIDER: anthropic # the config's provider, and the only one that gets the key
  cache:
    key: skill-evals-$CI_COMMIT_REF_SLUG
    paths: [.skill-evals/cache]
    when: always
  script:
    - pip install "git+https://github.com/org/skill-evals@v1"
    - skill-evals check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    paths: [.skill-evals/out]
    reports:
      junit: .skill-evals/out/junit.xml
