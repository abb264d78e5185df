package kube

// SameCluster reports whether two connections lead to one cluster, whatever their credentials.
func (c *Connection) SameCluster(other *Connection) bool {
	if !c.Live() || !other.Live() {
		return false
	}
	if c.ClusterIdentifier != "" {
		return c.ClusterIdentifier == other.ClusterIdentifier
	}
	config, err := c.restConfig()
	otherConfig, otherErr := other.restConfig()
	return err == nil && otherErr == nil && config.Host == otherConfig.Host
}
