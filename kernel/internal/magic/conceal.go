package magic

import (
	"regexp"
	"sync"

	"github.com/rowmill/rowmill/connectors/database/profiles"
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(^|_)(pass|auth|key)($|_)|(api|access|private)_?key|pwd$`)
})

// Conceal returns a setting's value without what looks like a secret, for output that will be saved in a notebook.
func Conceal(name, value string) string {
	if secretName().MatchString(name) && name != "PWD" && name != "OLDPWD" {
		return profiles.Mask
	}
	return profiles.Redact(value)
}
