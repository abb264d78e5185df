package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

// newApp makes an application behind an Ingress.
func newApp(ctx *pulumi.Context, lbc *awslbc.Controller, provider *kubernetes.Provider) (*networkingv1.Ingress, error) {
	// With this label, a new pod is ready only once the load balancer finds it healthy.
	namespace, err := corev1.NewNamespace(ctx, "shop", &corev1.NamespaceArgs{
		Metadata: metav1.ObjectMetaArgs{
			Labels: pulumi.StringMap{"elbv2.k8s.aws/pod-readiness-gate-inject": pulumi.String("enabled")},
		},
	}, pulumi.Provider(provider), pulumi.DependsOn([]pulumi.Resource{lbc}))
	if err != nil {
		return nil, err
	}

	metadata := metav1.ObjectMetaArgs{Namespace: namespace.Metadata.Name()}
	labels := pulumi.StringMap{"app": pulumi.String("shop")}
	container := corev1.ContainerArgs{
		Name:  pulumi.String("shop"),
		Image: pulumi.String("nginx:stable"),
		Ports: corev1.ContainerPortArray{corev1.ContainerPortArgs{ContainerPort: pulumi.Int(80)}},
		// An old pod goes on serving until the load balancer has stopped sending it requests.
		Lifecycle: corev1.LifecycleArgs{
			PreStop: corev1.LifecycleHandlerArgs{Sleep: corev1.SleepActionArgs{Seconds: pulumi.Int(30)}},
		},
	}

	deployment, err := appsv1.NewDeployment(ctx, "shop", &appsv1.DeploymentArgs{
		Metadata: metadata,
		Spec: appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(2),
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{
					TerminationGracePeriodSeconds: pulumi.Int(60),
					Containers:                    corev1.ContainerArray{container},
				},
			},
		},
	}, pulumi.Provider(provider))
	if err != nil {
		return nil, err
	}

	service, err := corev1.NewService(ctx, "shop", &corev1.ServiceArgs{
		Metadata: metadata,
		Spec: corev1.ServiceSpecArgs{
			Selector: labels,
			Ports:    corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}},
		},
	}, pulumi.Provider(provider), pulumi.DependsOn([]pulumi.Resource{deployment}))
	if err != nil {
		return nil, err
	}

	return networkingv1.NewIngress(ctx, "shop", &networkingv1.IngressArgs{
		Metadata: metav1.ObjectMetaArgs{
			Namespace: namespace.Metadata.Name(),
			Annotations: pulumi.StringMap{
				"alb.ingress.kubernetes.io/scheme": pulumi.String("internet-facing"),
				// awslbc.LoadBalancer waits instead, and says why if there is no address.
				"pulumi.com/skipAwait": pulumi.String("true"),
			},
		},
		Spec: networkingv1.IngressSpecArgs{
			// This output makes Pulumi delete the Ingress, and so its load balancer, before the controller.
			IngressClassName: lbc.IngressClassName,
			DefaultBackend: networkingv1.IngressBackendArgs{
				Service: networkingv1.IngressServiceBackendArgs{
					Name: service.Metadata.Name().Elem(),
					Port: networkingv1.ServiceBackendPortArgs{Number: pulumi.Int(80)},
				},
			},
		},
	}, pulumi.Provider(provider))
}
