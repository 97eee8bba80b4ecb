// SPDX-License-Identifier: GPL-2.0
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/rtnetlink.h>

#include "labnic.h"

static netdev_tx_t labnic_xmit(struct sk_buff *skb, struct net_device *dev)
{
	dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static int labnic_change_carrier(struct net_device *dev, bool on)
{
	if (on)
		netif_carrier_on(dev);
	else
		netif_carrier_off(dev);
	return 0;
}

static const struct net_device_ops labnic_netdev_ops = {
	.ndo_start_xmit = labnic_xmit,
	.ndo_change_carrier = labnic_change_carrier,
	.ndo_set_mac_address = eth_mac_addr,
};

/* The defaults are those of a ConnectX-5 as shipped. */
static void labnic_setup(struct net_device *dev)
{
	struct labnic *nic = netdev_priv(dev);
	int i;

	ether_setup(dev);
	eth_hw_addr_random(dev);
	dev->max_mtu = 9978;
	dev->needs_free_netdev = true;
	dev->netdev_ops = &labnic_netdev_ops;
	dev->ethtool_ops = &labnic_ethtool_ops;
	dev->dcbnl_ops = &labnic_dcb_ops;
	dev->sysfs_groups[0] = &labnic_controls;

	strscpy(nic->driver, "mlx5_core", sizeof(nic->driver));
	nic->speed = SPEED_100000;
	nic->rx_pause = true;
	nic->tx_pause = true;
	nic->dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE;
	nic->pfc.pfc_cap = IEEE_8021QAZ_MAX_TCS;
	nic->pfc.delay = 7;
	nic->ets.ets_cap = IEEE_8021QAZ_MAX_TCS;
	for (i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		nic->ets.tc_tsa[i] = IEEE_8021QAZ_TSA_VENDOR;
		nic->ets.prio_tc[i] = i < 2 ? 1 - i : i;
	}
	nic->buffer.buffer_size[0] = 262016;
	nic->buffer.total_size = 1 << 20;
}

static struct rtnl_link_ops labnic_link_ops = {
	.kind = "labnic",
	.priv_size = sizeof(struct labnic),
	.setup = labnic_setup,
};

static int __init labnic_init(void)
{
	return rtnl_link_register(&labnic_link_ops);
}

static void __exit labnic_exit(void)
{
	rtnl_link_unregister(&labnic_link_ops);
}

module_init(labnic_init);
module_exit(labnic_exit);
MODULE_DESCRIPTION("A netdev with DCB, pause settings and settable counters, for tests");
MODULE_LICENSE("GPL");
