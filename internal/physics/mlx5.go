package physics

import (
	"math"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// Mlx5Cell is the unit of an mlx5 receive buffer.
	Mlx5Cell fabric.Bytes = 128
	// Mlx5ResumeGap is how far below the pause threshold the driver resumes. It
	// uses the netdev's largest possible MTU, and never less than this.
	Mlx5ResumeGap fabric.Bytes = 9216
	// Mlx5MaxCable is the longest cable setting that the driver accepts.
	Mlx5MaxCable fabric.Metres = 999

	mlx5MinSpeed = 40 * fabric.Gbps
)

// Mlx5Headroom returns what the mlx5 driver sets aside above the pause
// threshold, in the integer arithmetic of its en/port_buffer.c.
func (l Link) Mlx5Headroom() fabric.Bytes {
	cable := int64(math.Ceil(float64(l.Cable)))
	speed := int64(max(l.Speed, mlx5MinSpeed))
	return fabric.Bytes((301+216*cable/100)*speed/1000) + 272*l.MTU/100
}

// Mlx5MinimumBuffer returns the smallest lossless buffer that the driver accepts.
func (l Link) Mlx5MinimumBuffer() fabric.Bytes {
	return l.Mlx5Headroom() + max(Mlx5ResumeGap, l.MTU) + Mlx5Cell
}
