package gate

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// An API server goes on using its connection to a pod that has left the Service, and refuses a
// request that it sends just as that pod stops (kubernetes/kubernetes#127335). It keeps its
// connections by caBundle, so a comment added to the bundle during the pod's preStop sleep makes it
// dial again. A run that is killed leaves only that comment behind.

const (
	markPrefix = "\n# awslbc rollout "
	// newsLag is the time that API servers get to learn that a pod has left the Service, or has stopped.
	newsLag = 500 * time.Millisecond
)

var markPattern = regexp.MustCompile(markPrefix + `\w+\n`)

// reconnect moves the API servers off the old pods that have left the Service since the last poll.
func (w *rolloutWatch) reconnect(ctx context.Context, old []manifest.Object) error {
	if len(old) == 0 {
		return nil
	}
	serving, err := w.servingPods(ctx, w.in)
	// With no pod to move to, an open connection is better than none.
	if err != nil || len(serving) == 0 {
		return err
	}
	before := w.left
	w.left = nil
	for _, pod := range old {
		if name := pod.Ref().Name; !slices.Contains(serving, name) {
			w.left = append(w.left, name)
		}
	}
	if !slices.ContainsFunc(w.left, func(name string) bool { return !slices.Contains(before, name) }) {
		return nil
	}
	// Any sooner, and an API server might dial that pod again.
	if err := retry.Sleep(ctx, newsLag); err != nil {
		return err
	}
	w.marked = true
	// A mark that was used before would bring back its connections.
	return w.markBundles(ctx, w.in, markPrefix+rand.Text()+"\n")
}

// unmark restores the bundles once the old pods are gone, also after a run that was killed.
func (w *rolloutWatch) unmark(ctx context.Context) error {
	if w.marked {
		// That brings back the first connections, which the API servers must know to be closed.
		if err := retry.Sleep(ctx, newsLag); err != nil {
			return err
		}
	}
	return w.markBundles(ctx, w.in, "")
}

// markBundles puts mark in place of any earlier one.
func (c *cluster) markBundles(ctx context.Context, in manifest.Install, mark string) error {
	for _, ref := range in.Webhooks {
		err := c.edit(ctx, ref, func(config manifest.Object) (bool, error) { return setMark(config, in, mark), nil })
		if err != nil {
			return fmt.Errorf("moving %s to the new pods: %w", ref, err)
		}
	}
	return nil
}

func setMark(config manifest.Object, in manifest.Install, mark string) (changed bool) {
	// cert-manager would remove the mark at once.
	if config.Annotation(manifest.AnnotationInjectCA) != "" {
		return false
	}
	for _, hook := range config.Items("webhooks") {
		bundle := string(decode(hook.Text("clientConfig", "caBundle")))
		// An empty bundle stands for the system's CAs, and one with only a comment for none.
		if !in.Serves(hook) || bundle == "" {
			continue
		}
		if marked := markPattern.ReplaceAllString(bundle, "") + mark; marked != bundle {
			hook.Set(base64.StdEncoding.EncodeToString([]byte(marked)), "clientConfig", "caBundle")
			changed = true
		}
	}
	return changed
}
