package plugin

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
)

// logger sends messages to the engine. One that cannot be sent is dropped: the engine is gone.
type logger struct {
	host *provider.HostClient
	urn  resource.URN
}

func (s *server) logger(urn string) logger { return logger{s.host, resource.URN(urn)} }

func (l logger) Status(message string) {
	_ = l.host.LogStatus(context.Background(), diag.Info, l.urn, message)
}

func (l logger) Info(message string) {
	_ = l.host.Log(context.Background(), diag.Info, l.urn, message)
}

func (l logger) Warn(message string) {
	_ = l.host.Log(context.Background(), diag.Warning, l.urn, message)
}
