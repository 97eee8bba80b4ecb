/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A netdev for tests, made with `ip link add NAME type labnic`. It carries no
 * traffic. It stores DCB and pause settings, and shows the driver name, speed
 * and counters that a test writes to /sys/class/net/NAME/lab/.
 *
 * The RTNL lock guards all of struct labnic.
 */
#ifndef LABNIC_H
#define LABNIC_H

#include <linux/ethtool.h>
#include <linux/netdevice.h>
#include <net/dcbnl.h>

#define LABNIC_MAX_COUNTERS 128

struct labnic_counter {
	char name[ETH_GSTRING_LEN];
	u64 value;
};

struct labnic {
	char driver[32];
	u32 speed; /* Mb/s */

	struct ieee_pfc pfc;
	struct ieee_ets ets;
	struct dcbnl_buffer buffer;
	u8 dcbx;
	bool rx_pause, tx_pause;
	u16 storm_timeout; /* ms */

	/* Each may name ets, pfc, buffer or app: its writes vanish, fail or take 3 s. */
	char ignore[8], refuse[8], stall[8];

	int counter_count;
	struct labnic_counter counters[LABNIC_MAX_COUNTERS];
};

/* Under mlx5's name the device also has the side effects that mlx5 has. */
static inline bool labnic_is_mlx5(const struct labnic *nic)
{
	return !strcmp(nic->driver, "mlx5_core");
}

extern const struct dcbnl_rtnl_ops labnic_dcb_ops;
extern const struct ethtool_ops labnic_ethtool_ops;
extern const struct attribute_group labnic_controls;

#endif
