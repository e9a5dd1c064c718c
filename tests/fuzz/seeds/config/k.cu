// The source that own.json names. Nothing compiles it.
