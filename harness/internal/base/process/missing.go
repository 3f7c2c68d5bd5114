package process

// MissingTool is the error for a program that the machine lacks, as opposed to a mistake in what was asked for.
type MissingTool struct{ Cause, Remedy string }

func (m MissingTool) Error() string { return m.Cause + "; " + m.Remedy }
