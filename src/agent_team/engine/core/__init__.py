"""Events, state, the next step and verdicts. Pure: nothing here touches a file, a clock or a process."""
