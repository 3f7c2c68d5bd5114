// Package secret keeps credentials out of what the lab shows and stores.
package secret

import "regexp"

// Hidden stands where a secret was.
const Hidden = "[hidden]"

var secretName = regexp.MustCompile(`(?i)password|secret|jaas|credential|\.key$|\.key\.pem$|user\.info`)

// IsName says whether a setting with this name holds a secret.
func IsName(name string) bool { return secretName.MatchString(name) }

// Hide copies settings, without the values of those that hold secrets.
func Hide(settings map[string]string) map[string]string {
	shown := make(map[string]string, len(settings))
	for name, value := range settings {
		if IsName(name) {
			value = Hidden
		}
		shown[name] = value
	}
	return shown
}
