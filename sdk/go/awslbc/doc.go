// A Pulumi component that installs the AWS Load Balancer Controller's Helm chart with stable webhook certificates.
package awslbc
