package kube

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// EditManager is the field manager of the fields that Edit writes, until the next apply takes them back.
const EditManager = "awslbc-gate"

// Edit reads an object and writes it back if change alters it. It does nothing if the object does not exist.
func Edit[T any](ctx context.Context, c *Client, ref manifest.Ref, change func(*T) error) error {
	return c.rewrite(ctx, ref, func(live []byte) ([]byte, error) { return edited(live, change) })
}

// Replace is Edit for a whole object of any kind. It writes nothing if replacement returns nil.
func Replace(ctx context.Context, c *Client, ref manifest.Ref, replacement func(live manifest.Object) (manifest.Object, error)) error {
	return c.rewrite(ctx, ref, func(text []byte) ([]byte, error) {
		var live manifest.Object
		if err := json.Unmarshal(text, &live); err != nil {
			return nil, err
		}
		o, err := replacement(live)
		if o == nil || err != nil {
			return nil, err
		}
		return json.Marshal(o)
	})
}

func (c *Client) rewrite(ctx context.Context, ref manifest.Ref, change func(live []byte) ([]byte, error)) error {
	// If the reply to a write was lost, its retry gets a conflict, and the next read finds the change made.
	return retry.RetryOnConflict(wait.Backoff{Steps: c.policy.Attempts}, func() error {
		live, err := Get[json.RawMessage](ctx, c, ref)
		if live == nil {
			return err
		}
		body, err := change(*live)
		if body == nil {
			return err
		}
		request := c.rest.Put().Param("fieldManager", EditManager).Body(body)
		return ignoreNotFound(c.sendTo(ctx, "updating "+ref.String(), ref, request, nil))
	})
}

// edited returns the changed object, or nil if nothing changes. It applies the change as a patch, to keep the fields that T lacks.
func edited[T any](live []byte, change func(*T) error) ([]byte, error) {
	var o T
	if err := json.Unmarshal(live, &o); err != nil {
		return nil, err
	}
	before, beforeErr := json.Marshal(&o)
	changeErr := change(&o)
	after, err := json.Marshal(&o)
	if err := errors.Join(beforeErr, changeErr, err); err != nil || string(before) == string(after) {
		return nil, err
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, &o)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatch(live, patch, &o)
}

// withLabels returns the JSON of a new object, after adding the client's labels that the object does not have.
func (c *Client) withLabels(o any) []byte {
	var object manifest.Object = prop.FromJSON(o).(map[string]any)
	for key, value := range c.Labels {
		if object.At("metadata", "labels", key) == nil {
			object.Set(value, "metadata", "labels", key)
		}
	}
	// The object has just been decoded from JSON, so it can be encoded.
	body, _ := json.Marshal(object)
	return body
}

// Apply is a forced server-side apply under awslbc's field manager.
func (c *Client) Apply(ctx context.Context, ref manifest.Ref, o any) error {
	request := c.rest.Patch(types.ApplyPatchType).Param("fieldManager", manifest.FieldManager).Param("force", "true").Body(c.withLabels(o))
	return c.sendTo(ctx, "applying "+ref.String(), ref, request, nil)
}

// Create creates an object, and returns false if one of that name exists. It also returns false if
// the reply to its first attempt was lost, since the retry then finds the object.
func (c *Client) Create(ctx context.Context, ref manifest.Ref, o any) (created bool, err error) {
	request := c.rest.Post().Param("fieldManager", manifest.FieldManager).Body(c.withLabels(o))
	err = c.sendTo(ctx, "creating "+ref.String(), ref.Named(ref.Namespace, ""), request, nil)
	if apierrors.IsAlreadyExists(err) {
		return false, nil
	}
	return err == nil, err
}

// Delete deletes the object with that UID, and not a later object of the same name.
func (c *Client) Delete(ctx context.Context, ref manifest.Ref, uid types.UID) error {
	return c.DeleteIf(ctx, ref, metav1.Preconditions{UID: &uid})
}

// DeleteIf deletes an object if it meets the conditions, and otherwise leaves it. A Deployment stays until its pods are gone.
func (c *Client) DeleteIf(ctx context.Context, ref manifest.Ref, conditions metav1.Preconditions) error {
	options := metav1.DeleteOptions{Preconditions: &conditions}
	if ref.Kind == manifest.KindDeployment {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	err := c.sendTo(ctx, "deleting "+ref.String(), ref, c.rest.Delete().Body(&options), nil)
	if apierrors.IsConflict(err) {
		return nil
	}
	return ignoreNotFound(err)
}

// DryRun dry-runs the creation of an object, and decodes the admitted object into reply, unless reply is nil.
// If a webhook denies the object or cannot be called, answer has the API server's message and err is nil.
func (c *Client) DryRun(ctx context.Context, kind manifest.Ref, o, reply any) (answer string, err error) {
	path, err := c.pathOf(ctx, kind.Named(kind.Namespace, ""))
	if err != nil {
		return "", err
	}
	request := c.rest.Post().AbsPath(path).Param("dryRun", metav1.DryRunAll).Body(c.withLabels(o))
	if c.ownConnection {
		request.SetHeader("Connection", "close")
	}
	err = c.retry(ctx, "dry-running a "+kind.Kind, func() error {
		err := decode(request.Do(ctx), reply)
		if err != nil && (strings.Contains(err.Error(), "admission webhook") || strings.Contains(err.Error(), "failed calling webhook")) {
			answer, err = err.Error(), nil
		}
		return err
	})
	return answer, err
}
