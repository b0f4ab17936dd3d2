# The example runs on the embedded model, with no key. A flag, variable or input chooses another provider.
provider: local
# The skill under examples/ is a project of its own.
skills_dirs: [.agents/skills]
