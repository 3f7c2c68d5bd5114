//go:build race

package usertest

func init() { withRaceDetector = true }
