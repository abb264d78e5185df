package credential

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const hidden = "[secret]"

// shapes are the credentials that can be told by their text alone, and what is left of each.
var shapes = []struct {
	pattern *regexp.Regexp
	left    string
}{
	// A private key in PEM, whole or cut short.
	{regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`), hidden},
	// The login in a URL: a user and a password, which may hold any sign, or a token alone.
	{regexp.MustCompile(`://([^\s/:@"]*:[^\s"]*|[^\s/@"]+)@`), "://" + hidden + "@"},
	// The same with no scheme, as a proxy may be given. An image with a tag and a digest has no port or dot after its @.
	{regexp.MustCompile(`(^|[\s"=])[\w.%-]+:[^\s/@"]+@([\w-]+(\.[\w-]+|:\d{1,5}\b))`), "${1}" + hidden + "@${2}"},
	// An EKS token, a JSON web token, and the ID of an AWS access key.
	{regexp.MustCompile(`k8s-aws-v1\.[\w-]+|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\b(AKIA|ASIA)[A-Z0-9]{16}\b`), hidden},
}

// query matches that of a URL. Storage services put a signature there, under many names.
var query = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)

// learnt is what this process knows to be secret. It serves one run, so nothing is ever forgotten.
var learnt = struct {
	sync.Mutex
	values map[any]bool
	// paths holds a pattern for each host and first folder below which URLs are private.
	paths map[string]*regexp.Regexp
	// redact hides the values. It is nil when there are new ones.
	redact func(string) string
}{values: map[any]bool{}, paths: map[string]*regexp.Regexp{}}

// Learn has Hide remove the tree's secrets from now on.
func Learn(tree any) {
	learnt.Lock()
	defer learnt.Unlock()
	prop.Walk(tree, func(_ prop.Path, leaf any) {
		secret, _ := leaf.(prop.Secret)
		switch value := secret.Value.(type) {
		case string:
			learnt.values[value] = true
			// Hide looks for it once the shapes are gone, and one may have been a part of it.
			learnt.values[strings.TrimSpace(hideShapes(value))] = true
			// A message may give a URL in another form than the input had.
			if address, err := url.Parse(value); err == nil && address.Host != "" {
				learnt.values[strings.ToLower(address.Host)] = true
			}
		case int64, float64:
			learnt.values[value] = true
		}
	})
	learnt.redact = nil
}

// LearnURL has Hide remove the path of this URL and of its neighbours. Some package hosts take
// their token as a part of the path, and nothing tells which.
func LearnURL(address *url.URL) {
	learnt.Lock()
	defer learnt.Unlock()
	for _, path := range []string{address.Path, address.EscapedPath()} {
		if folder, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); folder != "" {
			pattern := "(?i)(" + regexp.QuoteMeta(address.Host) + ")/" + regexp.QuoteMeta(folder) + `([^\s"\x60]*[^\s"\x60:;,.])?`
			learnt.paths[pattern] = regexp.MustCompile(pattern)
		}
	}
}

// Hide returns a message without the credentials that have been learnt, or that can be told by their shape.
func Hide(message string) string {
	learnt.Lock()
	defer learnt.Unlock()
	if learnt.redact == nil {
		var secrets []any
		for value := range learnt.values {
			secrets = append(secrets, prop.Secret{Value: value})
		}
		learnt.redact = prop.Redactor(secrets)
	}
	// Shapes and paths are found by the text around them, which may be secret itself, so they go first.
	message = hideShapes(message)
	for _, path := range learnt.paths {
		message = path.ReplaceAllString(message, "${1}/"+hidden)
	}
	return query.ReplaceAllString(learnt.redact(message), "${1}")
}

func hideShapes(text string) string {
	for _, shape := range shapes {
		text = shape.pattern.ReplaceAllString(text, shape.left)
	}
	return text
}
