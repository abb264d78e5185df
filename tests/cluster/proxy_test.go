package cluster

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func (f *fixture) secretsThroughProxy(token string) dynamic.ResourceInterface {
	config := rest.CopyConfig(f.Config)
	config.Host, config.BearerToken = f.Proxy().URL, token
	return dynamic.NewForConfigOrDie(config).Resource(secrets).Namespace("default")
}

func TestTheProxyInjectsEachFault(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{})
	proxy, client := f.Proxy(), f.secretsThroughProxy(f.adminToken)
	write := func(name string, fault Fault) (stored bool, err error) {
		proxy.SetRule(func(*http.Request) Fault { return fault })
		defer proxy.SetRule(nil)
		_, err = create(t.Context(), client, &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
		})
		_, missing := f.Dynamic.Resource(secrets).Namespace("default").Get(t.Context(), name, metav1.GetOptions{})
		return missing == nil, err
	}
	watcher, err := client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(t, err)
	defer watcher.Stop()

	stored, err := write("before", ResetBefore)
	require.ErrorIs(t, err, syscall.ECONNRESET)
	assert.False(t, stored)

	stored, err = write("after", ResetAfter)
	require.ErrorIs(t, err, syscall.ECONNRESET)
	assert.True(t, stored)
	assert.Equal(t, watch.Added, (<-watcher.ResultChan()).Type, "a watch streams, and outlives other requests' resets")

	_, err = write("throttled", Status429)
	assert.True(t, apierrors.IsTooManyRequests(err), err)
	_, err = write("unavailable", Status503)
	assert.True(t, apierrors.IsServiceUnavailable(err), err)
	assert.Equal(t, 4, proxy.Faults())

	proxy.Down(true)
	output, err := f.try("", "kubectl", "--kubeconfig="+proxy.Kubeconfig, "get", "--raw=/version")
	require.Error(t, err)
	assert.Contains(t, output, "refused")
	proxy.Down(false)
	f.kubectl("--kubeconfig="+proxy.Kubeconfig, "get", "--raw=/version")
}

func TestRandomRepeatsItselfForASeed(t *testing.T) {
	first, second, counts := Random(7, 0.1), Random(7, 0.1), map[Fault]int{}
	for range 10000 {
		fault := first(nil)
		require.Equal(t, fault, second(nil))
		counts[fault]++
	}
	assert.InDelta(t, 500, counts[ResetBefore], 100)
	assert.InDelta(t, 500, counts[ResetAfter], 100)
}
