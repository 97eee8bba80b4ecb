// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>

#include "labnic.h"

#define STALL_MS 3000

/* Returns 1 if a write of the part goes ahead, or else the status to report. */
static int admit(const struct labnic *nic, const char *part)
{
	if (!strcmp(nic->stall, part))
		msleep(STALL_MS);
	if (!strcmp(nic->refuse, part))
		return -EINVAL;
	return strcmp(nic->ignore, part) != 0;
}

static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	struct labnic *nic = netdev_priv(dev);

	*pfc = nic->pfc;
	return 0;
}

static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	struct labnic *nic = netdev_priv(dev);
	int status = admit(nic, "pfc");

	if (status <= 0)
		return status;
	nic->pfc.pfc_en = pfc->pfc_en;
	nic->pfc.mbc = pfc->mbc;
	if (!labnic_is_mlx5(nic) || (pfc->delay > 0 && pfc->delay < 1000))
		nic->pfc.delay = pfc->delay;
	if (labnic_is_mlx5(nic) && pfc->pfc_en) {
		nic->rx_pause = false;
		nic->tx_pause = false;
	}
	return 0;
}

static int get_ets(struct net_device *dev, struct ieee_ets *ets)
{
	struct labnic *nic = netdev_priv(dev);

	*ets = nic->ets;
	return 0;
}

static int set_ets(struct net_device *dev, struct ieee_ets *ets)
{
	struct labnic *nic = netdev_priv(dev);
	int status = admit(nic, "ets");

	if (status <= 0)
		return status;
	nic->ets = *ets;
	nic->ets.ets_cap = IEEE_8021QAZ_MAX_TCS;
	return 0;
}

static int get_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	struct labnic *nic = netdev_priv(dev);

	*buffer = nic->buffer;
	return 0;
}

static int set_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	struct labnic *nic = netdev_priv(dev);
	int i, status = admit(nic, "buffer");
	u64 sum = 0;

	if (status <= 0)
		return status;
	for (i = 0; i < DCBX_MAX_BUFFERS; i++)
		sum += buffer->buffer_size[i];
	if (sum > nic->buffer.total_size)
		return -EINVAL;
	memcpy(nic->buffer.prio2buffer, buffer->prio2buffer, sizeof(buffer->prio2buffer));
	memcpy(nic->buffer.buffer_size, buffer->buffer_size, sizeof(buffer->buffer_size));
	return 0;
}

/* The kernel keeps the APP table. mlx5 takes only DSCPs, each with one priority. */
static int set_app(struct net_device *dev, struct dcb_app *app)
{
	struct labnic *nic = netdev_priv(dev);
	int status = admit(nic, "app");
	struct dcb_app earlier = *app;

	if (status <= 0)
		return status;
	if (labnic_is_mlx5(nic)) {
		if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol > 63)
			return -EINVAL;
		for (earlier.priority = 0; earlier.priority < IEEE_8021Q_MAX_PRIORITIES; earlier.priority++)
			dcb_ieee_delapp(dev, &earlier);
	}
	return dcb_ieee_setapp(dev, app);
}

static u8 get_dcbx(struct net_device *dev)
{
	struct labnic *nic = netdev_priv(dev);

	return nic->dcbx;
}

static u8 set_dcbx(struct net_device *dev, u8 mode)
{
	struct labnic *nic = netdev_priv(dev);

	nic->dcbx = mode;
	return 0;
}

const struct dcbnl_rtnl_ops labnic_dcb_ops = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_setapp = set_app,
	.dcbnl_getbuffer = get_buffer,
	.dcbnl_setbuffer = set_buffer,
	.getdcbx = get_dcbx,
	.setdcbx = set_dcbx,
};
