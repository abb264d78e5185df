package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// helmRepository is what `helm repo add` records.
type helmRepository struct {
	URL                string `yaml:"url"`
	Username           string `yaml:"username"`
	Password           string `yaml:"password"`
	CAFile             string `yaml:"caFile"`
	CertFile           string `yaml:"certFile"`
	KeyFile            string `yaml:"keyFile"`
	PassCredentialsAll bool   `yaml:"pass_credentials_all"`
}

func (r helmRepository) hasPassword() bool { return r.Username != "" || r.Password != "" }

// repositoryLogin returns what `helm repo add` has stored for the same URL. A login in the inputs or
// in the URL replaces the stored one. If Helm's file is broken, that is only logged, since a public
// repository does not need the file.
func (d download) repositoryLogin() helmRepository {
	name := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	var file struct{ Repositories []helmRepository }
	data, err := os.ReadFile(name)
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || yaml.Unmarshal(data, &file) != nil) {
		d.log(name + " cannot be read, so the logins of `helm repo add` are not used")
	}

	var login helmRepository
	user := d.repo.login
	for _, added := range file.Repositories {
		if repo, err := parseRepository(added.URL); err == nil && repo.String() == d.repo.String() {
			login, user = added, cmp.Or(d.repo.login, repo.login)
			if login.hasPassword() {
				break
			}
		}
	}
	if user != nil {
		login.Username = user.Username()
		login.Password, _ = user.Password()
	}
	return login
}

// registryLogin returns the login in the inputs or the URL, or else Helm's, or else Docker's. It is
// called only when the registry asks for one. If a stored login cannot be read, that is only logged,
// since public registries also ask, and then accept anyone.
func (d download) registryLogin(ctx context.Context, host string) (auth.Credential, error) {
	if user := d.repo.login; user != nil {
		password, _ := user.Password()
		return auth.Credential{Username: user.Username(), Password: password}, nil
	}
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	helm, helmErr := credentials.NewStore(cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json")), options)
	docker, dockerErr := credentials.NewStoreFromDocker(options)
	read := func(owner string, store credentials.Store, err error) (login auth.Credential) {
		if err == nil {
			login, err = credentials.Credential(store)(ctx, host)
		}
		if err != nil {
			// The cause is left out because it can quote the stored login.
			d.log(fmt.Sprintf("the login of `%s login %s` cannot be read, so it is not used", owner, host))
		}
		return login
	}
	if login := read("helm registry", helm, helmErr); login != auth.EmptyCredential {
		return login, nil
	}
	return read("docker", docker, dockerErr), nil
}
