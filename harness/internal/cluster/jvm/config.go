package jvm

import (
	"bytes"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/magiconair/properties"
)

//go:embed log4j2.properties
var logging []byte

//go:embed log4j.properties
var oldLogging []byte

// The files in each node's folder, which is also its working folder.
const (
	configFile     = "server.properties"
	loggingFile    = "log4j2.properties"
	oldLoggingFile = "log4j.properties"
)

func writeConfig(dir string, settings map[string]string) error {
	config := properties.NewProperties()
	config.DisableExpansion = true
	for name, value := range settings {
		config.MustSet(name, value) // Only expansion can fail.
	}
	config.Sort()
	var text bytes.Buffer
	_, err := config.Write(&text, properties.ISO_8859_1)
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, configFile), text.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, loggingFile), logging, 0o600),
		os.WriteFile(filepath.Join(dir, oldLoggingFile), oldLogging, 0o600))
}
