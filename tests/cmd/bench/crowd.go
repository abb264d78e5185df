package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const (
	// crowdMemory is the most that the plugin may take, in MB, on a large cluster or with a large index.
	crowdMemory = 150
	// inputMemory, in MB, and inputSeconds are the most that it may take to accept or refuse outsize values.
	inputMemory  = 300
	inputSeconds = 5
)

// crowd measures the plugin with what is far larger than usual: values, a repository's index, and a
// cluster. It prints a row for each command.
func crowd(ctx context.Context) error {
	lab, err := stack.StartLab(ctx, cluster.Options{SkipProbeDelay: true})
	if err != nil {
		return err
	}
	defer lab.Stop()

	fmt.Println("| | time | plugin's peak memory |\n| --- | ---: | ---: |")
	defer fmt.Println()
	// The cluster is filled last, so that the other commands have it to themselves.
	return errors.Join(outsizeValues(ctx, lab), outsizeIndex(ctx, lab), crowdedCluster(ctx, lab))
}

// A trial is one command, and what is expected of it.
type trial struct {
	name string
	run  func(context.Context, ...string) stack.Result
	// refusal is what the command must fail with. If it is empty, the command must pass.
	refusal string
	// megabytes bounds the plugin's memory, and seconds the command's time unless it is zero.
	megabytes, seconds float64
}

// measure runs the command and prints its row. One that ends in another way than expected has not
// done the work that was to be measured, and gets none.
func (t trial) measure(ctx context.Context) error {
	var result stack.Result
	memory := peakMemory(func() { result = t.run(ctx) })
	switch {
	case t.refusal == "" && result.Err != nil:
		return fmt.Errorf("%s: %w", t.name, result.Err)
	case t.refusal != "" && (result.Err == nil || !strings.Contains(result.Output, t.refusal)):
		return fmt.Errorf("%s: was not refused with %q:\n%s", t.name, t.refusal, result.Output)
	case memory == 0 && t.refusal == "":
		return fmt.Errorf("%s: the plugin's memory could not be read", t.name)
	}

	cell := fmt.Sprintf("%.0f MB", memory)
	if memory == 0 {
		// peakMemory only looks now and then, and can miss a plugin that refuses its inputs at once.
		cell = "ended too soon to read"
	}
	fmt.Printf("| %s | %.1f s | %s |\n", t.name, result.Took.Seconds(), cell)
	err := atMost("the plugin's memory in MB for "+t.name, memory, t.megabytes)
	if t.seconds > 0 {
		err = errors.Join(err, atMost("the time in seconds for "+t.name, result.Took.Seconds(), t.seconds))
	}
	return err
}

// outsizeValues previews values that are small as text, and large once parsed or rendered.
func outsizeValues(ctx context.Context, lab *stack.Lab) error {
	s, err := lab.NewStack(ctx)
	if err != nil {
		return err
	}
	aliases := "a: &a\n  ? " + strings.Repeat("k", 517_000) + "\n  : 1\nb: [" + strings.Repeat("*a,", 2000) + "]"
	numbers := "a: [" + strings.Repeat("1,", 1_000_000) + "]"
	err = errors.Join(
		os.WriteFile(filepath.Join(s.Dir, "aliases.yaml"), []byte(aliases), 0o600),
		os.WriteFile(filepath.Join(s.Dir, "numbers.yaml"), []byte(numbers), 0o600))
	if err != nil {
		return err
	}
	env := stack.Values{}
	for i := range 1000 {
		env[fmt.Sprint("SETTING_", i)] = fmt.Sprintf(`say "%d"`, i)
	}

	file := func(name string) stack.Values {
		return stack.Values{"valueYamlFiles": []any{pulumi.NewFileAsset(filepath.Join(s.Dir, name))}}
	}
	preview := func(name string, args stack.Values, refusal string) error {
		s.Program = stack.Install(args)
		return trial{name: name, run: s.Preview, refusal: refusal, megabytes: inputMemory, seconds: inputSeconds}.measure(ctx)
	}
	return errors.Join(
		preview("usual values, to compare with", nil, ""),
		preview("a long key with 2,000 aliases", file("aliases.yaml"), "more than 2 MiB of text"),
		preview("a list of a million numbers", file("numbers.yaml"), "more than 50000 values"),
		preview("1,000 `env` values with a quote", stack.Values{"values": stack.Values{"env": env}}, ""))
}

// outsizeIndex previews with an empty cache, and a repository whose index is just below the limit for a download.
func outsizeIndex(ctx context.Context, lab *stack.Lab) error {
	s, err := lab.NewStack(ctx)
	if err != nil {
		return err
	}
	repository, err := serveLargeIndex(ctx, filepath.Join(lab.Dir, "large-repository"))
	if err != nil {
		return err
	}
	defer repository.Close()
	s.Program = stack.Install(stack.Values{"chart": stack.Values{"repository": repository.URL}})
	return trial{name: "an index of 31 MiB", run: s.Preview, megabytes: crowdMemory}.measure(ctx)
}

// crowdedCluster runs each command that reads the cluster's Ingresses or Secrets.
func crowdedCluster(ctx context.Context, lab *stack.Lab) error {
	s, err := lab.NewStack(ctx)
	if err != nil {
		return err
	}
	log.Printf("making %d Ingresses and %d Secrets", ingressCount, secretCount)
	if err := populate(ctx, lab.Cluster); err != nil {
		return err
	}

	measure := func(name string, run func(context.Context, ...string) stack.Result, refusal string) error {
		return trial{name: "5,000 Ingresses, 90 MB of Secrets: " + name, run: run, refusal: refusal, megabytes: crowdMemory}.measure(ctx)
	}
	install := func(values stack.Values) {
		s.Program = stack.Install(stack.Values{"replicaCount": 1, "awsCheck": "off", "values": values})
	}
	install(nil)
	err = errors.Join(measure("first `up`", s.Up, ""), measure("no-op `up`", s.Up, ""))

	install(stack.Values{"ingressClassParams": stack.Values{"spec": stack.Values{"scheme": "internet-facing"}}})
	err = errors.Join(err, measure("a change that would replace each ALB", s.Up, "load-balancer-replacement"))

	err = errors.Join(err, measure("a `destroy` that they block", s.Destroy, "AWSLBC_TEARDOWN"))
	s.Env["AWSLBC_TEARDOWN"] = "orphan"
	return errors.Join(err, measure("a `destroy` that leaves them", s.Destroy, ""))
}
