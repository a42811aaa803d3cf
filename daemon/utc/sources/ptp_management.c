#include "ptp_management.h"

#include <endian.h>

enum {
    TYPE_MANAGEMENT = 0xd,
    CONTROL_MANAGEMENT = 4,
    ACTION_RESPONSE = 2,
    TLV_MANAGEMENT = 1,
    DELAY_PEER_TO_PEER = 2,
    DELAY_COMMON_PEER_TO_PEER = 3,

    CLOCK_DESCRIPTION = 0x0001,
    CURRENT_DATA_SET = 0x2001,
    PARENT_DATA_SET = 0x2002,
    TIME_PROPERTIES_DATA_SET = 0x2003,
    PORT_DATA_SET = 0x2004,
    TIME_STATUS_NP = 0xc000
};

/* These structs are the messages as they are sent, with big-endian numbers. */

struct PACKED port_identity {
    uint8_t clock[8];
    uint16_t port;
};

/* A whole request, and the start of a reply. */
struct PACKED management_header {
    uint8_t type; /* its high half is transportSpecific */
    uint8_t version;
    uint16_t length;
    uint8_t domain;
    uint8_t unused[15];
    struct port_identity source;
    uint16_t sequence;
    uint8_t control;
    uint8_t log_interval;
    struct port_identity target;
    uint8_t hops[2];
    uint8_t action;
    uint8_t reserved;
    uint16_t tlv_type, tlv_length, id;
};
_Static_assert(sizeof(struct management_header) == PTP_REQUEST_BYTES, "a request is a header");

struct PACKED time_status {
    uint64_t master_offset_ns, ingress_ns;
    uint8_t unused[22];
    uint32_t has_grandmaster;
    uint8_t grandmaster[8];
};

struct PACKED current_data_set {
    uint16_t steps_removed;
    uint64_t offset, path_delay;
};

struct PACKED parent_data_set {
    uint8_t unused[19];
    uint8_t clock_class, clock_accuracy;
    uint16_t variance;
    uint8_t priority;
    uint8_t grandmaster[8];
};

struct PACKED time_properties_data_set {
    uint16_t utc_offset_s;
    uint8_t flags, time_source;
};

struct PACKED port_data_set {
    struct port_identity identity;
    uint8_t state;
    int8_t log_delay_interval;
    uint64_t peer_delay;
    int8_t log_announce_interval;
    uint8_t announce_timeout, log_sync_interval, delay_mechanism;
    int8_t log_peer_delay_interval;
    uint8_t version;
};

/* A struct physical_address follows the text. */
struct PACKED clock_description {
    uint16_t clock_type;
    uint8_t text_bytes;
};

struct PACKED physical_address {
    uint16_t bytes;
    uint8_t address[6];
};

struct PACKED reply {
    struct management_header header;
    union PACKED {
        struct time_status time_status;
        struct current_data_set current;
        struct parent_data_set parent;
        struct time_properties_data_set time_properties;
        struct port_data_set port;
        struct clock_description description;
    };
};

/* ptp4l answers in order. The Sync is asked for first, so that the claims are at least as new. */
static const struct question {
    uint16_t id;
    size_t data_bytes;
} questions[] = {
    {TIME_STATUS_NP, sizeof(struct time_status)},
    {PARENT_DATA_SET, sizeof(struct parent_data_set)},
    {TIME_PROPERTIES_DATA_SET, sizeof(struct time_properties_data_set)},
    {PORT_DATA_SET, sizeof(struct port_data_set)},
    {CLOCK_DESCRIPTION, sizeof(struct clock_description)},
    /* Each port answers the two above, and this shows that the last of them has. */
    {CURRENT_DATA_SET, sizeof(struct current_data_set)},
};

struct round {
    uint16_t first_sequence;
    unsigned answered; /* a bit for each question */
    bool is_malformed;
    struct data_sets heard;
};

/* It goes to every port, and has no hops, so that ptp4l sends nothing on to the network. */
static struct management_header make_request(uint8_t transport_specific, uint8_t domain,
                                             uint16_t sequence, uint16_t id)
{
    struct management_header request = {
        .type = (uint8_t)(transport_specific << 4 | TYPE_MANAGEMENT),
        .version = 2,
        .length = htobe16(sizeof request),
        .domain = domain,
        .sequence = htobe16(sequence),
        .control = CONTROL_MANAGEMENT,
        .log_interval = 0x7f,
        .tlv_type = htobe16(TLV_MANAGEMENT),
        .tlv_length = htobe16(sizeof request.id),
        .id = htobe16(id),
    };

    memset(&request.target, 0xff, sizeof request.target);
    return request;
}

/* Copies as much of a message as a struct reply holds. False if the message is no response. */
static bool take_response(const uint8_t *message, size_t bytes, struct reply *reply)
{
    const struct management_header *header = &reply->header;

    *reply = (struct reply){0};
    memcpy(reply, message, bytes < sizeof *reply ? bytes : sizeof *reply);
    return bytes >= sizeof *header && (header->type & 0xf) == TYPE_MANAGEMENT &&
           (header->version & 0xf) == 2 && (header->action & 0xf) == ACTION_RESPONSE &&
           be16toh(header->tlv_type) == TLV_MANAGEMENT;
}

static bool hear_domain(void *context, const uint8_t *message, size_t bytes)
{
    struct ptp_link *link = context;
    struct reply reply;

    if (!take_response(message, bytes, &reply))
        return true;
    link->transport_specific = reply.header.type >> 4;
    link->domain = reply.header.domain;
    return false;
}

/* ptp4l answers only a request with its own domain and transportSpecific, which is 1 in gPTP. So
 * this sends one for each pair that the settings allow. */
static enum answer find_domain(struct ptp_link *link, const struct source_settings *settings)
{
    struct management_header requests[2 * (UINT8_MAX + 1)];
    const size_t count = settings->has_ptp_domain ? 2 : COUNT_OF(requests);

    for (size_t i = 0; i < count; i++)
        requests[i] = make_request(i % 2, (uint8_t)(settings->ptp_domain + i / 2), link->sequence,
                                   TIME_STATUS_NP);
    return ask_ptp4l(link->number, link->path, (const uint8_t *)requests, count, hear_domain, link);
}

/* A TimeInterval is nanoseconds times 2^16. This gives its size, rounded up. */
static int64_t delay_ns(uint64_t interval)
{
    const int64_t scaled = (int64_t)be64toh(interval);

    return scaled == 0 ? 0 : llabs(scaled / 65536) + 1;
}

static void hear_time_status(struct round *round, const struct time_status *status)
{
    struct data_sets *heard = &round->heard;
    const int64_t offset_ns = (int64_t)be64toh(status->master_offset_ns),
                  ingress_ns = (int64_t)be64toh(status->ingress_ns);

    round->is_malformed |= ingress_ns < 0 || ingress_ns > LARGEST_TIME_NS ||
                           offset_ns < -LARGEST_TIME_NS || offset_ns > LARGEST_TIME_NS;
    heard->master_offset_ns = offset_ns;
    heard->ingress_ns = ingress_ns;
    heard->has_grandmaster = status->has_grandmaster != 0;
}

/* Each port answers for itself. Only the one that follows the grandmaster counts. */
static void hear_port(struct data_sets *heard, const struct port_data_set *port)
{
    if (port->state != PORT_SLAVE && port->state != PORT_UNCALIBRATED)
        return;
    heard->port = be16toh(port->identity.port);
    heard->port_state = port->state;
    heard->log_announce_interval = port->log_announce_interval;
    heard->announce_timeout = port->announce_timeout;
    heard->uses_peer_delay = port->delay_mechanism == DELAY_PEER_TO_PEER ||
                             port->delay_mechanism == DELAY_COMMON_PEER_TO_PEER;
    heard->log_delay_interval = port->log_delay_interval;
    if (heard->uses_peer_delay) {
        heard->log_delay_interval = port->log_peer_delay_interval;
        heard->path_delay_ns = delay_ns(port->peer_delay);
    }
}

static void hear_description(struct data_sets *heard, const struct reply *reply,
                             const uint8_t *message, size_t bytes)
{
    const size_t at =
        sizeof reply->header + sizeof reply->description + reply->description.text_bytes;
    struct physical_address physical;

    if (be16toh(reply->header.source.port) != heard->port || at + sizeof physical > bytes)
        return;
    memcpy(&physical, message + at, sizeof physical);
    heard->has_address = be16toh(physical.bytes) == sizeof heard->address;
    memcpy(heard->address, physical.address, sizeof heard->address);
}

static bool hear(void *context, const uint8_t *message, size_t bytes)
{
    struct round *round = context;
    struct data_sets *heard = &round->heard;
    struct reply reply;

    if (!take_response(message, bytes, &reply))
        return true;

    const uint16_t number = (uint16_t)(be16toh(reply.header.sequence) - round->first_sequence);
    if (number >= COUNT_OF(questions) ||
        bytes < sizeof reply.header + questions[number].data_bytes ||
        be16toh(reply.header.id) != questions[number].id)
        return true;
    switch (questions[number].id) {
    case TIME_STATUS_NP:
        hear_time_status(round, &reply.time_status);
        break;
    case CURRENT_DATA_SET:
        heard->steps_removed = be16toh(reply.current.steps_removed);
        if (!heard->uses_peer_delay)
            heard->path_delay_ns = delay_ns(reply.current.path_delay);
        break;
    case PARENT_DATA_SET:
        heard->clock_class = reply.parent.clock_class;
        heard->clock_accuracy = reply.parent.clock_accuracy;
        memcpy(heard->grandmaster, reply.parent.grandmaster, sizeof heard->grandmaster);
        break;
    case TIME_PROPERTIES_DATA_SET:
        heard->utc_offset_s = (int16_t)be16toh(reply.time_properties.utc_offset_s);
        heard->time_flags = reply.time_properties.flags;
        break;
    case PORT_DATA_SET:
        hear_port(heard, &reply.port);
        break;
    default:
        hear_description(heard, &reply, message, bytes);
    }
    round->answered |= 1u << number;
    return number + 1u < COUNT_OF(questions);
}

static enum answer ask_round(struct ptp_link *link, struct round *round)
{
    struct management_header requests[COUNT_OF(questions)];

    *round = (struct round){.first_sequence = (uint16_t)(link->sequence + 1)};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        requests[i] =
            make_request(link->transport_specific, link->domain, ++link->sequence, questions[i].id);

    const enum answer answer = ask_ptp4l(link->number, link->path, (const uint8_t *)requests,
                                         COUNT_OF(questions), hear, round);
    const bool is_whole =
        round->answered == (1u << COUNT_OF(questions)) - 1 && !round->is_malformed;
    return answer == ANSWERED && !is_whole ? FAILED : answer;
}

enum answer ptp_get_data_sets(struct ptp_link *link, const struct source_settings *settings,
                              struct data_sets *heard)
{
    enum answer answer = link->is_reached ? ANSWERED : find_domain(link, settings);
    struct round round = {0};

    if (answer == ANSWERED)
        answer = ask_round(link, &round);
    link->is_reached = answer == ANSWERED;
    *heard = round.heard;
    return answer;
}
