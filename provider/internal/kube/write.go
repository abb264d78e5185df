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

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// EditManager owns what Edit writes, until the next apply takes it back.
const EditManager = "awslbc-gate"

// Edit reads an object and writes it back if change alters it. An absent object is left so.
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
	for attempt := 1; ; attempt++ {
		live, err := Get[json.RawMessage](ctx, c, ref)
		if live == nil {
			return err
		}
		body, err := change(*live)
		if body == nil {
			return err
		}
		err = c.send(ctx, "updating "+ref.String(), c.rest.Put().AbsPath(pathOf(ref)).Param("fieldManager", EditManager).Body(body), nil)
		// A write whose reply was lost conflicts with itself; the next read finds it done.
		if !apierrors.IsConflict(err) || attempt == c.policy.Attempts {
			return ignoreNotFound(err)
		}
	}
}

// edited returns nil if nothing changes. It goes by way of a patch, to keep the fields that T lacks.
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

// Apply makes o the fields that awslbc owns in the object, which it creates if need be.
func (c *Client) Apply(ctx context.Context, ref manifest.Ref, o any) error {
	body, err := c.labelled(o)
	if err != nil {
		return err
	}
	return c.send(ctx, "applying "+ref.String(), c.rest.Patch(types.ApplyPatchType).AbsPath(pathOf(ref)).
		Param("fieldManager", manifest.FieldManager).Param("force", "true").Body(body), nil)
}

// Create makes an object unless there is one of its name, and reports which. A create whose reply
// was lost finds its own object.
func (c *Client) Create(ctx context.Context, ref manifest.Ref, o any) (created bool, err error) {
	body, err := c.labelled(o)
	if err != nil {
		return false, err
	}
	request := c.rest.Post().AbsPath(pathOf(ref.Named(ref.Namespace, ""))).Param("fieldManager", manifest.FieldManager).Body(body)
	err = c.send(ctx, "creating "+ref.String(), request, nil)
	if apierrors.IsAlreadyExists(err) {
		return false, nil
	}
	return err == nil, err
}

// Delete deletes the object with that UID, not a later one of its name. It goes when its dependents have.
func (c *Client) Delete(ctx context.Context, ref manifest.Ref, uid types.UID) error {
	return c.DeleteIf(ctx, ref, metav1.Preconditions{UID: &uid})
}

// DeleteIf deletes an object if it meets the conditions, and otherwise leaves it.
func (c *Client) DeleteIf(ctx context.Context, ref manifest.Ref, conditions metav1.Preconditions) error {
	options := metav1.DeleteOptions{Preconditions: &conditions}
	if ref.Kind == manifest.KindDeployment {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	err = c.send(ctx, "deleting "+ref.String(), c.rest.Delete().AbsPath(pathOf(ref)).Body(body), nil)
	if apierrors.IsConflict(err) {
		return nil
	}
	return ignoreNotFound(err)
}

// DryRun tries to create an object of a kind, and decodes it as admitted into reply, unless that is
// nil. It returns the answer of a webhook that denied it or could not be called.
func (c *Client) DryRun(ctx context.Context, kind manifest.Ref, o, reply any) (answer string, err error) {
	body, err := c.labelled(o)
	if err != nil {
		return "", err
	}
	request := c.rest.Post().AbsPath(pathOf(kind.Named(kind.Namespace, ""))).Param("dryRun", metav1.DryRunAll).Body(body)
	if c.apart {
		request.SetHeader("Connection", "close")
	}
	err = c.retry(ctx, "trying out a "+kind.Kind, func() error {
		err := decode(request.Do(ctx), reply)
		if err != nil && (strings.Contains(err.Error(), "admission webhook") || strings.Contains(err.Error(), "failed calling webhook")) {
			answer, err = err.Error(), nil
		}
		return err
	})
	return answer, err
}
