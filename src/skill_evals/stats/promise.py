"""The constants that bound the gate's false alarms. benchmarks/README.md states the promise that they keep.

The gate's other constants steer its spending and its power. They can be tuned without touching that promise.
"""

# The chance that a harmless change goes red, over all the suites of a run.
FALSE_ALARM = 0.01
# Where changed judges are scored on labels, they get this much of it, and the suites share the rest.
SHARE_OF_JUDGES = 0.5
# The pairs get this much of a suite's chance. The rest is left for late suspects, for drift and for the delta.
SHARE_OF_FALSE_ALARMS = 0.5
# This is spread evenly over all checks beforehand, so the bound holds whichever become late suspects, and whenever.
LATE_STAKE = 0.2
# The share of the checks named in a red that are expected to be unharmed, at most.
NAMING_ERROR = 0.05

# The standard errors by which a red delta is below its threshold: (under the worst variance, under the observed one).
RED_ERRORS = (3.0, 4.0)
# A delta is red too once it is this many times likelier to be 18 points below its threshold than 12 above (Wald).
RED_ODDS = 1000
# How far below it a delta must be once no more trials are allowed.
SLACK_AT_THE_CAP = 0.03

# The fresh failures that contradict a committed pass.
FAILURES_IN_A_ROW = 16
# Trials on record that make a check's passes certain enough, whatever the rest of the suite did.
FIRM_RECORD = 5
# In a suite that passed less than this, a thinner record proves nothing.
NEARLY_EVERYTHING = 0.8
