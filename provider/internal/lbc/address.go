package lbc

import "regexp"

// Address is what the DNS name of a load balancer says about it.
type Address struct {
	Name, Region string
	// Zone is the ID of its hosted zone, or empty if that is not known.
	Zone string
	// Internal is true if the name has the prefix that AWS gives an internal ALB. False proves nothing:
	// an internal NLB has no such prefix, and nor has any load balancer of an emulator such as moto.
	Internal bool
}

// An ALB's name goes on with <region>.elb, and an NLB's with elb.<region>. The domain after that
// depends on the partition.
var addressPattern = regexp.MustCompile(`^(internal-)?([^.]+)-[0-9a-f]+\.(?:` + regionPattern + `\.elb|elb\.` + regionPattern + `)\.`)

const regionPattern = `([a-z]+(?:-[a-z]+)+-[0-9]+)`

// ParseAddress returns the zero Address for a host name that is not a load balancer's.
func ParseAddress(host string) Address {
	parts := addressPattern.FindStringSubmatch(host)
	if parts == nil {
		return Address{}
	}
	address := Address{Name: parts[2], Region: parts[3] + parts[4], Internal: parts[1] != ""}
	if domain := host[len(parts[0]):]; domain == "amazonaws.com" || domain == "amazonaws.com.cn" {
		// Only one of the two names a region.
		address.Zone = zones[parts[3]].alb + zones[parts[4]].nlb
	}
	return address
}
