package source

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
)

// repository is the address of a chart repository or an OCI registry.
type repository struct {
	// base has no login and no trailing slash.
	base url.URL
	// login comes from the inputs, or else from the part of the URL before the @. It may be nil.
	login *url.Userinfo
}

// String leaves out the login and the query, which may hold a token.
func (r repository) String() string {
	return r.base.Scheme + "://" + r.base.Host + r.base.Path
}

func (r repository) isOCI() bool { return r.base.Scheme == "oci" }

// parseRepository checks a repository's URL. Its errors never quote a URL that cannot be parsed, which may hold a password.
func parseRepository(text string) (repository, error) {
	if !strings.Contains(text, "://") {
		return repository{}, fmt.Errorf("is not a URL; pass one that starts with https:// or oci://, such as %s, "+
			"or use %s for a local chart", DefaultRepository, pathInput)
	}
	parsed, err := url.Parse(strings.TrimSpace(text))
	// An unescaped /, ? or # in a password ends the host early, and leaves the @ further on.
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.EscapedFragment(), "@") {
		return repository{}, errors.New("is not a valid URL; remove any quotes or digest, and percent-encode " +
			"special characters in a user name, password or path (@ is %40)")
	}
	trim := func(path string) string { return strings.TrimRight(strings.TrimSuffix(path, "/"+indexFile), "/") }
	repo := repository{login: parsed.User, base: url.URL{
		Scheme:   parsed.Scheme,
		Host:     strings.ToLower(parsed.Host),
		Path:     trim(parsed.Path),
		RawPath:  trim(parsed.EscapedPath()),
		RawQuery: parsed.RawQuery,
	}}
	repo.hidePath(&repo.base)
	return repo, repo.check()
}

// hidePath keeps a URL's path, which may hold a token, out of messages. AWS's public repository has no token to hide.
func (r repository) hidePath(address *url.URL) {
	if r.String() != DefaultRepository {
		credential.LearnURL(address)
	}
}

func (r repository) check() error {
	switch scheme := r.base.Scheme; {
	case scheme != "https" && scheme != "http" && scheme != "oci":
		return fmt.Errorf("%s:// is not supported; use https:// or oci://, or %s for a local chart", scheme, pathInput)
	case r.base.Hostname() == "":
		return fmt.Errorf("has no host; pass a URL such as %s", DefaultRepository)
	case scheme == "http" && !isLoopback(r.base.Hostname()):
		return fmt.Errorf("%s is not encrypted, so the chart could be altered in transit; use https://", r)
	case strings.HasSuffix(r.base.Path, ".tgz"):
		return fmt.Errorf("%s is a chart's archive; pass the repository that lists it, or download it and use %s",
			r, pathInput)
	case r.isOCI() && strings.Contains(r.base.Path, ":"):
		return fmt.Errorf("%s has a tag; remove it and set %s", r, versionInput)
	case r.isOCI() && r.base.Path != strings.ToLower(r.base.Path):
		return fmt.Errorf("%s has capital letters; a registry's paths are lower-case", r)
	}
	return nil
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
