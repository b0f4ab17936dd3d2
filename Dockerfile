ARG BASE=python:3.13-slim
FROM ${BASE}

# These two let a build without a network install from a folder of wheels.
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS

# The sandbox needs libseccomp, and the commands in skills often need jq.
RUN dpkg -s git jq libseccomp2 >/dev/null 2>&1 \
 || (apt-get update && apt-get install -y --no-install-recommends git jq libseccomp2 && rm -rf /var/lib/apt/lists/*)

COPY requirements.txt /opt/skill-evals/
RUN python -m venv --without-pip /opt/skill-evals/venv \
 && python -m venv /tmp/pip \
 && /tmp/pip/bin/pip --python /opt/skill-evals/venv/bin/python install \
      --no-cache-dir --require-hashes --only-binary=:all: -r /opt/skill-evals/requirements.txt \
 && rm -rf /tmp/pip

COPY src/skill_evals /opt/skill-evals/src/skill_evals
RUN for site in /opt/skill-evals/venv/lib/python*/site-packages; do echo /opt/skill-evals/src > "$site/skill_evals.pth"; done \
 && python -m compileall -q /opt/skill-evals/src

# No shell, which would drop INPUT_API-KEY and its kind. -I keeps the workspace off the import path.
ENTRYPOINT ["/opt/skill-evals/venv/bin/python", "-I", "-m", "skill_evals", "action"]
