package credential

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const hidden = "[secret]"

// shapes match the credentials that can be recognised by their text alone.
var shapes = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	// A private key in PEM, whole or cut short.
	{regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`), hidden},
	// The login in a URL: a user and a password, which may hold any character, or a token alone.
	{regexp.MustCompile(`://([^\s/:@"]*:[^\s"]*|[^\s/@"]+)@`), "://" + hidden + "@"},
	// The same with no scheme, as a proxy may be given. An image with a tag and a digest has no port or dot after its @.
	{regexp.MustCompile(`(^|[\s"=])[\w.%-]+:[^\s/@"]+@([\w-]+(\.[\w-]+|:\d{1,5}\b))`), "${1}" + hidden + "@${2}"},
	// An EKS token, a JSON web token, and the ID of an AWS access key.
	{regexp.MustCompile(`k8s-aws-v1\.[\w-]+|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\b(AKIA|ASIA)[A-Z0-9]{16}\b`), hidden},
}

// query matches a URL's query. Storage services put a signature there, under many names.
var query = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)

// learnt is what this process knows to be secret. The process serves one run, so nothing is ever forgotten.
var learnt = struct {
	sync.Mutex
	values map[any]bool
	// paths holds a pattern for each host and first folder below which URLs are private.
	paths map[string]*regexp.Regexp
	// redact hides the values. Learn sets it to nil, and Hide then builds it again.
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
			// Hide removes the shapes first, so it must also know what that leaves of this value.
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

// LearnURL has Hide remove the path of each URL with this host and first folder. Some package hosts
// take their token as a part of the path, and there is no way to tell which hosts do.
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

// Hide returns a message without the credentials that have been learnt, or that can be recognised by their shape.
func Hide(message string) string {
	learnt.Lock()
	defer learnt.Unlock()
	if learnt.redact == nil {
		learnt.redact = prop.Redactor(prop.Conceal(slices.Collect(maps.Keys(learnt.values))))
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
		text = shape.pattern.ReplaceAllString(text, shape.replacement)
	}
	return text
}
