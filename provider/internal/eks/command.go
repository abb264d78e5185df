package eks

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauth "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	execAPIVersion = "client.authentication.k8s.io/v1"
	// client-go waits for an exec plugin without a limit of its own.
	commandTimeout = 2 * time.Minute

	exitFailure = 1
	exitUsage   = 2
)

// TokenCommand prints an ExecCredential and returns the exit code. args follow the word "token".
// Kubeconfigs in users' state name these flags, so a flag can be added but never changed.
func TokenCommand(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	log := func(message string) { _, _ = fmt.Fprintln(stderr, "awslbc token: "+credential.Hide(message)) }
	l := login{log: log}

	flags := flag.NewFlagSet("token", flag.ContinueOnError)
	flags.SetOutput(stderr)
	cluster := flags.String("cluster-name", "", "the EKS cluster's `name` (required)")
	flags.StringVar(&l.region, "region", "", "the cluster's `region` (required)")
	flags.StringVar(&l.profile, "profile", "", "an AWS `profile` to use instead of the default credential chain")
	flags.StringVar(&l.roleARN, "role-arn", "", "the `ARN` of a role to assume")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	var problems problem.List
	addProblem(&problems, "--cluster-name", ValidateClusterName(*cluster))
	addProblem(&problems, "--region", ValidateRegion(l.region))
	if l.roleARN != "" {
		addProblem(&problems, "--role-arn", ValidateRoleARN(l.roleARN))
	}
	if flags.NArg() > 0 {
		problems.Add(flags.Arg(0), "is not a flag; see --help")
	}
	if len(problems) > 0 {
		log(problems.Error())
		return exitUsage
	}

	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	token, err := l.token(ctx, *cluster)
	if err == nil {
		err = json.NewEncoder(stdout).Encode(clientauth.ExecCredential{
			TypeMeta: metav1.TypeMeta{APIVersion: execAPIVersion, Kind: "ExecCredential"},
			Status:   token,
		})
	}
	if err != nil {
		log(err.Error())
		return exitFailure
	}
	return 0
}
