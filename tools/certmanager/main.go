// Command cert-manager runs cert-manager's real controllers and its CA injector in one process,
// outside the cluster that KUBECONFIG names. It has the self-signed and CA issuers only, and no
// admission webhook.
package main

import (
	"log"
	"os"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

func main() {
	kubeconfig := os.Getenv("KUBECONFIG")
	if kubeconfig == "" {
		log.Fatal("KUBECONFIG must name the cluster's kubeconfig")
	}
	ctrl.SetLogger(klog.Background())

	group, ctx := errgroup.WithContext(ctrl.SetupSignalHandler())
	group.Go(func() error { return runControllers(ctx, kubeconfig) })
	group.Go(func() error { return runInjector(ctx, kubeconfig) })
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
}
