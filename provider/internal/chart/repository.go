package chart

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"strings"

	"oras.land/oras-go/v2/registry"
)

// repository is the address of a chart repository or an OCI registry.
type repository struct {
	// base has no login and no trailing slash.
	base url.URL
	// login is what the URL held before the @, if anything.
	login *url.Userinfo
}

// String leaves out the login and the query, which may hold a token.
func (r repository) String() string {
	return r.base.Scheme + "://" + r.base.Host + r.base.Path
}

func (r repository) isOCI() bool { return r.base.Scheme == "oci" }

// parseRepository never quotes text that it could not take apart, for it may hold a password.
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
	escaped := strings.TrimRight(strings.TrimSuffix(parsed.EscapedPath(), "/"+indexFile), "/")
	repo := repository{login: parsed.User, base: url.URL{
		Scheme:   parsed.Scheme,
		Host:     strings.ToLower(parsed.Host),
		Path:     strings.TrimRight(strings.TrimSuffix(parsed.Path, "/"+indexFile), "/"),
		RawPath:  escaped,
		RawQuery: parsed.RawQuery,
	}}
	return repo, repo.check()
}

func (r repository) check() error {
	switch scheme := r.base.Scheme; {
	case scheme != "https" && scheme != "http" && scheme != "oci":
		return fmt.Errorf("%s:// is not supported; use https:// or oci://, or %s for a local chart", scheme, pathInput)
	case r.base.Hostname() == "":
		return fmt.Errorf("has no host; pass a URL such as %s", DefaultRepository)
	case scheme == "http" && !isLoopback(r.base.Hostname()):
		return fmt.Errorf("%s is not encrypted, so the chart could be altered on its way; use https://", r)
	case strings.HasSuffix(r.base.Path, ".tgz"):
		return fmt.Errorf("%s is a chart's archive; pass the repository that lists it, or download it and use %s",
			r, pathInput)
	case r.isOCI() && strings.Contains(r.base.Path, ":"):
		return fmt.Errorf("%s has a tag; remove it and set %s", r, versionInput)
	case r.isOCI() && r.reference(path.Join(r.base.Path, chartName)).Validate() != nil:
		return fmt.Errorf("%s is not a valid registry path; it may hold only lower-case letters, digits "+
			"and separators", r)
	}
	return nil
}

func (r repository) reference(name string) registry.Reference {
	return registry.Reference{Registry: r.base.Host, Repository: strings.TrimPrefix(name, "/")}
}

// resolve finds a link from the index. As in Helm, a relative one inherits the repository's query.
func (r repository) resolve(link string) (*url.URL, error) {
	target, err := url.Parse(link)
	if err != nil {
		return nil, fmt.Errorf("the index of %s has an invalid link to the chart", r)
	}
	if !target.IsAbs() {
		target = r.base.JoinPath(indexFile).ResolveReference(target)
		if r.base.RawQuery != "" {
			target.RawQuery = r.base.RawQuery
		}
	}
	return target, nil
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
