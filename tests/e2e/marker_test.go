package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var markerSeed = flag.Uint64("marker-seed", 1, "seeds the markers that stand for credentials, and the order of the faults")

// planting hands out markers, and looks for them in all that a stack prints and stores.
type planting struct {
	*world
	random *rand.Rand
	// marked says whether the program marks its credentials secret.
	marked bool
	// where has the place of each marker.
	where map[string]string
	// mirror serves the chart below any first folder. Its second folder may be a status to answer with.
	mirror *httptest.Server
}

func plant(w *world, marked bool) *planting {
	p := &planting{world: w, random: rand.New(rand.NewPCG(*markerSeed, 0)), marked: marked, where: map[string]string{}}
	var failedOnce sync.Map
	p.mirror = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		folder := path.Dir(r.URL.Path)
		status, err := strconv.Atoi(path.Base(folder))
		if _, again := failedOnce.LoadOrStore(folder, true); err == nil && (!again || status != http.StatusServiceUnavailable) {
			out.WriteHeader(status)
			return
		}
		http.Redirect(out, r, w.Repository.URL+"/"+path.Base(r.URL.Path), http.StatusFound)
	}))
	w.Cleanup(p.mirror.Close)
	return p
}

// marker returns a new one. It is short and has no digit, so nothing but its place gives it away.
func (p *planting) marker(place string) string {
	letters := make([]byte, 14)
	for i := range letters {
		letters[i] = byte('a' + p.random.IntN(26))
	}
	p.where[string(letters)] = place
	return string(letters)
}

// give returns a value as the program passes it.
func (p *planting) give(v any) any {
	if p.marked {
		return pulumi.ToSecret(v)
	}
	return v
}

// key returns a private key, one line of which is a marker.
func (p *planting) key(place string, pem string) any {
	p.where[strings.Split(pem, "\n")[2]] = place
	return p.give(pem)
}

func (p *planting) login(place string) string {
	return "http://user:" + p.marker(place) + "@127.0.0.1:1"
}

// repository returns a URL with a token in each part that can hold one.
func (p *planting) repository(folder string) string {
	return fmt.Sprintf("http://%s:%s@%s/%s/%s?sig=%s", p.marker("the URL's user"), p.marker("the URL's password"),
		p.mirror.Listener.Addr(), p.marker("the URL's path"), folder, p.marker("the URL's query"))
}

// working returns the inputs of a working install, with a new marker in each that can hold a credential.
func (p *planting) working(provided values) values {
	file := fmt.Sprintf("env:\n  AWS_SECRET_ACCESS_KEY: %s\n  HTTPS_PROXY: %s\n  DB_PASSWORD: 'a\"\\%s'\n",
		p.marker("a file's key"), p.login("a file's proxy"), p.marker("a file's password"))
	return values{
		"replicaCount": 1,
		"chart":        values{"repository": p.give(p.repository("charts")), "username": "ci", "password": p.give(p.marker("chart.password"))},
		"certificates": values{"provided": values{
			"caCert": provided["caCert"], "cert": provided["cert"], "key": p.key("provided.key", provided["key"].(string)),
		}},
		"valueYamlFiles": []any{p.give(pulumi.NewStringAsset(file))},
		"serviceAccount": values{"annotations": values{"example.com/api-key": p.give(p.marker("a typed annotation"))}},
		"values": values{
			"env": values{
				"GITHUB_TOKEN": p.give(p.marker("env")),
				"ALL_PROXY":    p.give("user:" + p.marker("a proxy with no scheme") + "@proxy:3128"),
				"UNTELLING":    p.give(p.marker("a generated key") + "0123456789"),
			},
			"livenessProbe":   values{"httpGet": values{"httpHeaders": []any{values{"name": "Authorization", "value": p.give(p.marker("a header"))}}}},
			"awsApiEndpoints": p.give("wafv2=" + p.login("a flag")),
			"podAnnotations":  values{"example.com/checks": p.give(`{"password": "` + p.marker("an annotation's JSON") + `"}`)},
		},
	}
}

// A fault spoils working inputs. The error must name the input, which shows that it was reached.
type fault struct {
	names string
	spoil func(p *planting, args values)
}

func part(args values, keys ...string) values {
	for _, key := range keys {
		args = args[key].(values)
	}
	return args
}

var inputFaults = []fault{
	{"certificates.provided.key", func(p *planting, args values) {
		part(args, "certificates", "provided")["key"] = p.key("a key that does not match", p.provided()["key"].(string))
	}},
	{"certificates.provided.cert", func(p *planting, args values) {
		part(args, "certificates", "provided")["cert"] = p.key("a key given as cert", p.provided()["key"].(string))
	}},
	{"has both provided and certManager", func(_ *planting, args values) { part(args, "certificates")["certManager"] = values{} }},
	{"values.webhookTLS", func(p *planting, args values) {
		part(args, "values")["webhookTLS"] = values{"key": p.key("webhookTLS.key", p.provided()["key"].(string))}
	}},
	{"region", func(p *planting, args values) {
		args["region"] = p.key("a key in the wrong input", p.provided()["key"].(string))
	}},
	{"404 Not Found", func(p *planting, args values) { part(args, "chart")["repository"] = p.give(p.repository("404")) }},
	{"401 Unauthorized", func(p *planting, args values) { part(args, "chart")["repository"] = p.give(p.repository("401")) }},
	{"is a chart's archive", func(p *planting, args values) { part(args, "chart")["repository"] = p.give(p.repository("chart.tgz")) }},
	{"has no chart 3.7.9", func(_ *planting, args values) { part(args, "chart")["version"] = "3.7.9" }},
	{"chart.password", func(p *planting, args values) {
		part(args, "chart")["password"] = p.give([]string{p.marker("a password in a list")})
	}},
	{"property chart ", func(p *planting, args values) { args["chart"] = p.give(p.repository("charts")) }},
	{"values.env", func(p *planting, args values) {
		part(args, "values")["env"] = []any{p.give("TOKEN=" + p.marker("env as a list"))}
	}},
	{"the chart cannot be rendered", func(_ *planting, args values) { part(args, "values")["runtimeClassName"] = "broken-upstream" }},
	{"values.awsApiEndpoints", func(p *planting, args values) {
		part(args, "values")["awsApiEndpoints"] = p.give(p.login("a bad flag"))
	}},
	{"contradicts the input serviceAccount", func(p *planting, args values) {
		part(args, "values")["serviceAccount"] = values{"annotations": values{"example.com/api-key": p.give(p.marker("a contradiction"))}}
	}},
	{"line 2", func(p *planting, args values) {
		args["valueYamlFiles"] = []any{p.give(pulumi.NewStringAsset("env:\n\tTOKEN: " + p.marker("a broken file")))}
	}},
	{"cannot be read", func(p *planting, args values) {
		args["valueYamlFiles"] = []any{p.give(pulumi.NewRemoteAsset(p.repository("404/values.yaml")))}
	}},
}

// hides asserts that no marker is in the text.
func (p *planting) hides(what, text string) {
	p.Helper()
	for marker, place := range p.where {
		at := strings.Index(text, marker)
		assert.Negative(p, at, "%s has the marker in %s, after: %s", what, place, text[max(at-300, 0):max(at, 0)])
	}
}

// storesNone looks through every file of the backend: the state, its backups and the history.
func (p *planting) storesNone() {
	p.Helper()
	backend, err := url.Parse(p.stack.Env["PULUMI_BACKEND_URL"])
	require.NoError(p, err)
	histories := 0
	require.NoError(p, filepath.WalkDir(backend.Path, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.hides(entry.Name(), p.read(file))
			histories += strings.Count(entry.Name(), ".checkpoint.json")
		}
		return err
	}))
	require.Positive(p, histories)
}

func TestNoCredentialIsShownOrStored(t *testing.T) {
	t.Parallel()
	for name, marked := range map[string]bool{"marked": true, "unmarked": false} {
		t.Run(name, func(t *testing.T) {
			p := plant(start(t), marked)
			provided, log := p.provided(), p.logPluginVerbosely()

			for _, i := range p.random.Perm(len(inputFaults)) {
				args := p.working(provided)
				inputFaults[i].spoil(p, args)
				result := p.tryUp(stack.Install(args), "--diff")
				assert.ErrorContains(t, result.Err, inputFaults[i].names)
				p.hides("the error about "+inputFaults[i].names, result.Output)
			}

			args := p.working(provided)
			part(args, "chart")["repository"] = p.give(p.repository("503"))
			install := p.up(stack.Install(args), "--diff").Output
			assert.Contains(t, install, "503 Service Unavailable")
			p.hides("the install", install)
			assert.Contains(t, p.get(deployment, "..env[*].name"), "AWS_SECRET_ACCESS_KEY")

			// Each of these changes every credential, so its diff has the old ones and the new.
			args = p.working(provided)
			p.hides("a preview", p.ok(p.preview(stack.Install(args), "--diff")).Output)
			part(args, "values")["dnsPolicy"] = "Sometimes"
			p.hides("an invalid Deployment", p.fails(p.tryUp(stack.Install(args), "--diff"), "Sometimes").Output)
			args = p.working(provided)
			args["region"], args["vpcId"] = nil, nil
			p.hides("a crash", p.fails(p.tryUp(stack.Install(args), "--diff"), "Its last log lines").Output)
			p.hides("an update", p.up(stack.Install(p.working(provided)), "--diff").Output)

			p.kubectl("set", "env", "--namespace=kube-system", deployment, "BY_HAND="+p.marker("the live cluster"))
			p.hides("a refresh", p.ok(p.stack.Refresh(p.Context(), "--diff")).Output)
			p.hides("a destroy", p.ok(p.stack.Destroy(p.Context(), "--diff")).Output)
			p.hides("the plugin's log", log())
			p.storesNone()
		})
	}
}

func TestACredentialInTheClusterIsNeverImported(t *testing.T) {
	w := start(t)
	p := plant(w, true)
	const upsert = "PULUMI_K8S_UPSERT_EXISTING_OBJECTS"
	// Only the program's mark tells that the first is a secret. The program does not have the second.
	kept, dropped := p.marker("a variable that is kept"), p.marker("a variable that is dropped")
	w.helmInstall("helm", stack.Required(values{"env": values{"KEPT": kept, "OLD_TOKEN": dropped}}))
	program := func(kubeconfig string, chartValues values) pulumi.RunFunc {
		chartValues["env"] = values{"KEPT": pulumi.ToSecret(kept)}
		return withProvider(values{"adopt": true, "allow": []any{"dropped-settings"}, "values": chartValues}, func(*pulumi.Context) values { return values{"kubeconfig": w.read(kubeconfig)} })
	}
	// moves asserts that the program is refused first, and passes by the way that the error gives.
	moves := func(w *world, kubeconfig string) {
		p.world = w
		uids := w.uids()
		preview := w.preview(program(kubeconfig, values{}), "--diff")
		p.hides("the preview", preview.Output)
		w.fails(preview, "KEPT", upsert+"=true")
		refusal := w.fails(w.tryUp(program(kubeconfig, values{}), "--diff"), "Deployment kube-system/"+stack.Release, upsert+"=true")
		p.hides("the refusal", refusal.Output)
		assert.NotContains(w, strings.Join(refusal.Changes(), "\n"), " lbc")

		w.unrefused(func() {
			w.withEnv(upsert, "true", func() {
				p.hides("a failed try", w.fails(w.tryUp(program(kubeconfig, values{"dnsPolicy": "Sometimes"}), "--diff"), "Sometimes").Output)
				p.hides("the preview", w.ok(w.preview(program(kubeconfig, values{}), "--diff")).Output)
				p.hides("the up", w.up(program(kubeconfig, values{}), "--diff").Output)
			})
		})
		assert.Equal(w, uids, w.uids())
		assert.Equal(w, kept, w.get(deployment, "..env[*].value"))
		w.settled()
		assert.Empty(w, w.ok(w.stack.Up(w.Context())).Changes())
		p.storesNone()
	}

	w.step("at an adoption", func(w *world) { moves(w, w.Cluster.Kubeconfig) })
	w.step("at a new endpoint for the same cluster", func(w *world) { moves(w, w.Cluster.Proxy().Kubeconfig) })
}
