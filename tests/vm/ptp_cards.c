// A kernel module for the guests: two Ethernet cards on one cable, `near` and `far`, each with
// hardware timestamps and a PTP hardware clock; and a third clock that stands in for a cloud's.
// All three run along the true time of origin.h. The far one starts on TAI, and the others on UTC.
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/net_tstamp.h>
#include <linux/ptp_clock_kernel.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define kernel_ethtool_ts_info ethtool_ts_info
#endif

// The loader gives the timestamping functions only to a module with this tag. It is never shipped.
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Network cards and clocks for fastclock's tests");

static long raw_ns, true_ns, rate_ppm; // as `truth origin` prints them
static long delay_ns = 2000, asymmetry_ns, wander_ppb, cloud_reads;
static bool is_cut, cloud_fails;
static char *cloud; // its clock's name; without one, there is no such clock
module_param(raw_ns, long, 0);
module_param(true_ns, long, 0);
module_param(rate_ppm, long, 0);
module_param(delay_ns, long, 0644);
module_param(asymmetry_ns, long, 0644);
module_param(wander_ppb, long, 0644); // of the near card's oscillator
module_param(cloud_reads, long, 0644);
module_param(is_cut, bool, 0644);
module_param(cloud_fails, bool, 0644);
module_param(cloud, charp, 0);

enum {
    NEAR,
    FAR,
    CLOUD
};

static struct card {
    struct ptp_clock_info info;
    struct ptp_clock *clock;
    struct net_device *device;
    struct hwtstamp_config config;
    s64 at_ns, offset_ps, steered_ppb; // how far it was from the truth, and when
} cards[3];
static struct device *cloud_device;
static DEFINE_SPINLOCK(lock);

// The clock's time, after which it is stepped and steered as asked.
static s64 use_clock(struct card *card, s64 raw, s64 step_ns, const s64 *steered_ppb)
{
    const s64 truth = true_ns + (raw - raw_ns) + (raw - raw_ns) * rate_ppm / 1000000;
    unsigned long flags;
    s64 time;

    spin_lock_irqsave(&lock, flags);
    card->offset_ps += (truth - card->at_ns) *
                       (card->steered_ppb + (card == &cards[NEAR] ? wander_ppb : 0)) / 1000000;
    card->at_ns = truth;
    time = truth + card->offset_ps / 1000;
    card->offset_ps += step_ns * 1000;
    if (steered_ppb)
        card->steered_ppb = *steered_ppb;
    spin_unlock_irqrestore(&lock, flags);
    return time;
}

static int get_time(struct ptp_clock_info *info, struct timespec64 *time,
                    struct ptp_system_timestamp *stamps)
{
    struct card *card = container_of(info, struct card, info);
    s64 raw;

    ptp_read_system_prets(stamps);
    raw = ktime_get_raw_ns();
    ptp_read_system_postts(stamps);
    *time = ns_to_timespec64(use_clock(card, raw, 0, NULL));
    cloud_reads += card == &cards[CLOUD];
    return card == &cards[CLOUD] && cloud_fails ? -EBUSY : 0;
}

// All that KVM's and Hyper-V's clocks have.
static int get_time_alone(struct ptp_clock_info *info, struct timespec64 *time)
{
    return get_time(info, time, NULL);
}

static int adjust_time(struct ptp_clock_info *info, s64 step_ns)
{
    use_clock(container_of(info, struct card, info), ktime_get_raw_ns(), step_ns, NULL);
    return 0;
}

static int set_time(struct ptp_clock_info *info, const struct timespec64 *time)
{
    struct card *card = container_of(info, struct card, info);

    return adjust_time(info, timespec64_to_ns(time) - use_clock(card, ktime_get_raw_ns(), 0, NULL));
}

static int adjust_rate(struct ptp_clock_info *info, long scaled_ppm)
{
    const s64 ppb = scaled_ppm_to_ppb(scaled_ppm);

    use_clock(container_of(info, struct card, info), ktime_get_raw_ns(), 0, &ppb);
    return 0;
}

static struct card *card_of(struct net_device *device)
{
    return &cards[device == cards[FAR].device ? FAR : NEAR];
}

// A frame arrives at once, but its hardware timestamp is as late as the cable would make it.
static netdev_tx_t transmit(struct sk_buff *frame, struct net_device *device)
{
    struct card *from = card_of(device), *to = &cards[from == &cards[FAR] ? NEAR : FAR];
    struct sk_buff *copy = is_cut ? NULL : skb_copy(frame, GFP_ATOMIC);
    const s64 raw = ktime_get_raw_ns();
    struct skb_shared_hwtstamps sent = {.hwtstamp = use_clock(from, raw, 0, NULL)};

    skb_tx_timestamp(frame);
    if (skb_shinfo(frame)->tx_flags & SKBTX_HW_TSTAMP)
        skb_tstamp_tx(frame, &sent);
    dev_kfree_skb_any(frame);
    if (copy && __dev_forward_skb(to->device, copy) == 0) {
        skb_hwtstamps(copy)->hwtstamp = use_clock(to, raw, 0, NULL) + delay_ns +
                                        (to == &cards[NEAR] ? asymmetry_ns : -asymmetry_ns);
        netif_rx(copy);
    }
    return NETDEV_TX_OK;
}

static int configure(struct net_device *device, struct ifreq *request, int command)
{
    struct hwtstamp_config *config = &card_of(device)->config;

    if (command == SIOCSHWTSTAMP)
        return copy_from_user(config, request->ifr_data, sizeof *config) ? -EFAULT : 0;
    if (command == SIOCGHWTSTAMP)
        return copy_to_user(request->ifr_data, config, sizeof *config) ? -EFAULT : 0;
    return -EOPNOTSUPP;
}

static int describe(struct net_device *device, struct kernel_ethtool_ts_info *info)
{
    info->so_timestamping = SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
                            SOF_TIMESTAMPING_RAW_HARDWARE | SOF_TIMESTAMPING_TX_SOFTWARE |
                            SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;
    info->phc_index = ptp_clock_index(card_of(device)->clock);
    info->tx_types = BIT(HWTSTAMP_TX_OFF) | BIT(HWTSTAMP_TX_ON);
    info->rx_filters = BIT(HWTSTAMP_FILTER_NONE) | BIT(HWTSTAMP_FILTER_ALL);
    return 0;
}

static const struct net_device_ops device_operations = {.ndo_start_xmit = transmit,
                                                        .ndo_eth_ioctl = configure};
static const struct ethtool_ops ethtool_operations = {.get_ts_info = describe};

static ssize_t phc_error_bound_show(struct device *device, struct device_attribute *attribute,
                                    char *text)
{
    return sysfs_emit(text, "25000\n");
}
static DEVICE_ATTR_RO(phc_error_bound);

static void add_clock(struct card *card, const char *name, struct device *parent)
{
    card->info = (struct ptp_clock_info){.owner = THIS_MODULE,
                                         .max_adj = 50000000,
                                         .adjfine = adjust_rate,
                                         .adjtime = adjust_time,
                                         .settime64 = set_time};
    if (card == &cards[CLOUD] && !strstarts(name, "ena"))
        card->info.gettime64 = get_time_alone;
    else
        card->info.gettimex64 = get_time;
    strscpy(card->info.name, name, sizeof card->info.name);
    card->offset_ps = card == &cards[FAR] ? 37 * 1000 * NSEC_PER_SEC : 0;
    card->at_ns = true_ns;
    card->clock = ptp_clock_register(&card->info, parent);
}

static int __init start(void)
{
    for (int i = NEAR; i <= FAR; i++) {
        const char *name = i == NEAR ? "near" : "far";
        struct net_device *device = alloc_netdev(0, name, NET_NAME_USER, ether_setup);

        device->netdev_ops = &device_operations;
        device->ethtool_ops = &ethtool_operations;
        eth_hw_addr_set(device, (const u8[]){2, 0, 0, 0, 0, 1 + i});
        cards[i].device = device;
        add_clock(&cards[i], name, NULL);
        WARN_ON(register_netdev(device));
    }
    if (cloud) {
        cloud_device = root_device_register("cloud");
        if (strstarts(cloud, "ena"))
            WARN_ON(device_create_file(cloud_device, &dev_attr_phc_error_bound));
        add_clock(&cards[CLOUD], cloud, cloud_device);
    }
    return 0;
}

static void __exit stop(void)
{
    for (int i = NEAR; i <= FAR; i++)
        unregister_netdev(cards[i].device);
    for (int i = NEAR; i <= FAR; i++) {
        free_netdev(cards[i].device);
        ptp_clock_unregister(cards[i].clock);
    }
    if (cloud) {
        ptp_clock_unregister(cards[CLOUD].clock);
        root_device_unregister(cloud_device);
    }
}

module_init(start);
module_exit(stop);
