// Package webhook works on the live admission webhooks: what they trust, and whether they answer.
package webhook

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Config is a webhook configuration of either kind: the mutating one has all the fields of the other.
type Config = admissionv1.MutatingWebhookConfiguration

// Configs are an install's webhook configurations that exist in the cluster.
type Configs map[manifest.Ref]*Config

// Read returns the install's live configurations.
func Read(ctx context.Context, c *kube.Client, in manifest.Install) (Configs, error) {
	return kube.GetAll[Config](ctx, c, in.Webhooks)
}

// markPrefix starts a comment in a caBundle.
const markPrefix = "\n# awslbc rollout "

// EditAll changes each of an install's configurations that exists. It calls change for all of them at once.
func EditAll(ctx context.Context, c *kube.Client, in manifest.Install, change func(*Config)) error {
	return parallel.Each(in.Webhooks, func(ref manifest.Ref) error {
		if err := kube.Edit(ctx, c, ref, func(config *Config) error { change(config); return nil }); err != nil {
			return fmt.Errorf("preparing %s for the new pods: %w", ref, err)
		}
		return nil
	})
}

func calls(hook admissionv1.MutatingWebhook, service string) bool {
	return hook.ClientConfig.Service != nil && hook.ClientConfig.Service.Name == service
}

// Drop removes the Service's webhooks that are unwanted. The new pods may not serve them, and an
// apply could not remove one whose caBundle another manager has written.
func Drop(config *Config, service string, unwanted func(name string) bool) {
	config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
		return calls(hook, service) && unwanted(hook.Name)
	})
}

// Widen adds the CA to each caBundle that lacks it. It leaves the bundles to cert-manager if the install uses cert-manager.
func Widen(config *Config, in manifest.Names, ca string) {
	if config.Annotations[manifest.AnnotationInjectCA] != "" && in.Certificate != "" {
		return
	}
	// Otherwise cert-manager would replace the bundle with its own CA.
	delete(config.Annotations, manifest.AnnotationInjectCA)
	for i, hook := range config.Webhooks {
		if lacks(hook, in.Service, ca) {
			// The new CA goes first, so that nothing malformed in the live bundle can hide it.
			config.Webhooks[i].ClientConfig.CABundle = slices.Concat([]byte(ca+"\n"), hook.ClientConfig.CABundle)
		}
	}
}

// WidenTo prepares a configuration for the pods of an older configuration. It adds the older caBundle
// to each webhook, and removes the webhooks that the older configuration lacks.
func WidenTo(config, older *Config, service string) {
	bundles := map[string][]byte{}
	for _, hook := range older.Webhooks {
		bundles[hook.Name] = hook.ClientConfig.CABundle
	}
	Drop(config, service, func(name string) bool { _, had := bundles[name]; return !had })
	for i, hook := range config.Webhooks {
		if lacks(hook, service, string(bundles[hook.Name])) {
			// Otherwise cert-manager would replace the bundle with its own CA.
			delete(config.Annotations, manifest.AnnotationInjectCA)
			config.Webhooks[i].ClientConfig.CABundle = slices.Concat(bundles[hook.Name], []byte("\n"), hook.ClientConfig.CABundle)
		}
	}
}

// Lack reports whether any webhook that calls the Service does not have the CA.
func (configs Configs) Lack(service, ca string) bool {
	for _, config := range configs {
		if slices.ContainsFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return lacks(hook, service, ca) }) {
			return true
		}
	}
	return false
}

func lacks(hook admissionv1.MutatingWebhook, service, ca string) bool {
	return calls(hook, service) && !bytes.Contains(hook.ClientConfig.CABundle, []byte(ca))
}

// Mark ends each caBundle with a comment that holds word, in place of any earlier comment. An empty word removes the comment.
func Mark(config *Config, service, word string) {
	// cert-manager would remove the mark at once.
	if config.Annotations[manifest.AnnotationInjectCA] != "" {
		return
	}
	for i, hook := range config.Webhooks {
		// An empty bundle means the system's CAs, but a bundle with only a comment would trust no CA.
		if !calls(hook, service) || len(hook.ClientConfig.CABundle) == 0 {
			continue
		}
		bundle, _, _ := bytes.Cut(hook.ClientConfig.CABundle, []byte(markPrefix))
		if word != "" {
			bundle = slices.Concat(bundle, []byte(markPrefix+word+"\n"))
		}
		config.Webhooks[i].ClientConfig.CABundle = bundle
	}
}
