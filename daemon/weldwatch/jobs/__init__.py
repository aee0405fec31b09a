"""The queue and the inspecting process: from a film that is owed an inspection to its recorded result.

`worker` starts the parts. `queue` gets each job run through DBOS, `attempt` runs it, and `outcomes` records its end.
"""
