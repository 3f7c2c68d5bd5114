// Package leaks shows that a run leaves no goroutine and no open file in the process that
// made it. That matters under labtest, where many runs share one process.
package leaks
