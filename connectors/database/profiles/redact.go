package profiles

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands for a secret in text that is shown or saved.
const Mask = "***"

const secretKey = `(?i)[\w.-]*(?:pwd|passw|passphrase|secret|token|api_?key|access_?key|private_?key|credential)[\w.-]*\s*=\s*`

var (
	// A password in a URL runs to the last @, since people do not always escape the marks within it.
	userPassword = regexp.MustCompile(`(?s)^[A-Za-z][\w+.:-]*://[^:/@]*:(.*)@`)
	queryValue   = regexp.MustCompile(`[?&;]` + secretKey + `([^&]*)`)
	odbcValue    = regexp.MustCompile(`(?:^|[:;\s])` + secretKey + `(\{(?:[^}]|\}\})*\}?[^;]*|[^;]*)`)
)

// secretSpans returns where the secrets of a connection URL or string start and end, in order.
func secretSpans(address string) [][2]int {
	patterns := []*regexp.Regexp{odbcValue}
	if scheme, _, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "=;") {
		patterns = []*regexp.Regexp{userPassword, queryValue}
	}
	var spans [][2]int
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(address, -1) {
			if match[3] > match[2] {
				spans = append(spans, [2]int{match[2], match[3]})
			}
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	return spans
}

// Redact returns a connection URL or string with Mask in the place of each password and token.
func Redact(address string) string {
	var out strings.Builder
	copied := 0
	for _, span := range secretSpans(address) {
		if span[0] >= copied {
			out.WriteString(address[copied:span[0]] + Mask)
		}
		copied = max(copied, span[1])
	}
	return out.String() + address[copied:]
}

// SecretsIn returns the passwords and tokens of a connection URL or string, as written and as meant.
func SecretsIn(address string) []string {
	var secrets []string
	for _, span := range secretSpans(address) {
		written := address[span[0]:span[1]]
		secrets = append(secrets, written)
		if inner, braced := strings.CutPrefix(written, "{"); braced {
			secrets = append(secrets, strings.ReplaceAll(strings.TrimSuffix(inner, "}"), "}}", "}"))
		} else if unescaped, err := url.PathUnescape(written); err == nil {
			secrets = append(secrets, unescaped)
		}
	}
	return slices.Compact(secrets)
}

// Hide returns text with Mask in the place of each of the secrets.
func Hide(text string, secrets ...string) string {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			pairs = append(pairs, secret, Mask)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// HideIn returns an error whose text holds none of the secrets. It still matches its causes under errors.Is.
func HideIn(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	if text := Hide(err.Error(), secrets...); text != err.Error() {
		return &hiddenError{text: text, is: func(target error) bool { return errors.Is(err, target) }}
	}
	return err
}

// hiddenError has no Unwrap, which would give the secret back.
type hiddenError struct {
	text string
	is   func(target error) bool
}

func (e *hiddenError) Error() string        { return e.text }
func (e *hiddenError) Is(target error) bool { return e.is(target) }
