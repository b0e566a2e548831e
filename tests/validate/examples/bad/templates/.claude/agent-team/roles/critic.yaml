tools:
	- Read
