# The example runs on the embedded model, with no key. A flag, variable or input chooses another provider.
provider: local
