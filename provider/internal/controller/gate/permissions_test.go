package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

func forbidden(reason string) error {
	return fmt.Errorf("reading: %w", apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(reason)))
}

var (
	mayNotListGateways = forbidden(`User "me" cannot list resource "gateways" in API group "gateway.networking.k8s.io" at the cluster scope`)
	mayNotGetSecrets   = forbidden(`User "me" cannot get resource "secrets" in API group "" in the namespace "lbc"`)
)

// runWith returns a run whose cluster answers the reviews of permissions with the handler.
func runWith(t *testing.T, handler http.HandlerFunc) (*Run, *kubetest.Log) {
	connection := &kube.Connection{Target: kube.Target{Kubeconfig: kubetest.Serve(t, handler)}}
	return &Run{Program: Program{Namespace: "lbc", Connection: connection}}, &kubetest.Log{}
}

func TestOneWarningNamesEveryMissingPermission(t *testing.T) {
	s, log := runWith(t, func(w http.ResponseWriter, r *http.Request) {
		var review struct {
			Spec struct{ ResourceAttributes kube.Permission }
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		resource := review.Spec.ResourceAttributes.Resource
		_, _ = fmt.Fprintf(w, `{"status": {"allowed": %t}}`, resource != "secrets" && resource != "roles")
	})
	s.WarnUnchecked(t.Context(), log, mayNotListGateways)
	s.WarnUnchecked(t.Context(), log, mayNotGetSecrets)
	require.Len(t, log.Warnings, 1)
	assert.Contains(t, log.Warnings[0], "may not get secrets, roles in namespace lbc; "+
		"list secrets in namespace lbc; list gateways cluster-wide. See")
}

func TestTheRefusedRequestIsNamedWhenTheOthersCannotBeAskedFor(t *testing.T) {
	s, log := runWith(t, http.NotFound)
	s.WarnUnchecked(t.Context(), log, mayNotGetSecrets)
	require.Len(t, log.Warnings, 1)
	assert.Contains(t, log.Warnings[0], "may not get secrets in namespace lbc, and perhaps more.")
}

func TestOtherFailuresAreNoWantOfPermission(t *testing.T) {
	for _, err := range []error{forbidden("exceeded quota"), errors.New("the controller's log says: " + mayNotGetSecrets.Error())} {
		s, log := runWith(t, http.NotFound)
		s.WarnUnchecked(t.Context(), log, err)
		require.Len(t, log.Warnings, 1)
		assert.Contains(t, log.Warnings[0], "The cause: "+err.Error())
	}
}
