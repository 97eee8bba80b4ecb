// Package ethtoolcall makes the ethtool ioctls that the library lacks.
package ethtoolcall
