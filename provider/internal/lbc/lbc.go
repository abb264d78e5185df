// Package lbc holds all that is known of the AWS Load Balancer Controller's releases. It does no
// I/O, and imports no other package of the plugin.
package lbc
