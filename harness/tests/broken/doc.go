// Package broken shows that the catalogue can fail. Its tests put a proxy
// with one defect in front of a sound cluster, and run the program on that.
// docs/contributing/broken-targets.md lists the defects.
package broken
