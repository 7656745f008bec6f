package dev.idempotent.spring.operation;

import dev.idempotent.Refusal;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/** The periods of a {@code @Scheduled} method. The period is its key, so all instances share one run of each. */
final class Schedule implements Trigger {

    /** A timer may go off a moment before the wall clock says that it is due. */
    private static final Duration EARLY = Duration.ofMillis(100);

    private final List<Supplier<Object>> periods = new ArrayList<>();
    private Duration longestInterval = Duration.ZERO;
    private boolean oneOff;

    private Schedule() {}

    /** Returns a method's schedule, or null if it has none. */
    static @Nullable Schedule of(Method method, UnaryOperator<String> placeholders) {
        Set<Scheduled> annotations =
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
        Schedule schedule = new Schedule();
        annotations.forEach(scheduled -> schedule.add(scheduled, placeholders));
        return annotations.isEmpty() ? null : schedule;
    }

    /** Returns the key of the period that is under way. */
    Operation.Expression period() {
        if (oneOff) {
            throw new SetupException("It is scheduled only once, so it has no period.", "Give it a key.");
        }
        return (arguments, request) ->
                periods.stream().map(Supplier::get).toList().toString();
    }

    /** Returns how long a record must live to outlast its period, even on an instance whose clock is behind. */
    Duration ttl() {
        return longestInterval.plusHours(1);
    }

    @Override
    public Delivery deliver(@Nullable Object[] arguments, Consumer<RecordId> forget) {
        return new Delivery(EnumSet.of(
                Refusal.IN_PROGRESS, Refusal.DUPLICATE, Refusal.RESULT_UNAVAILABLE, Refusal.OUTCOME_UNKNOWN));
    }

    private void add(Scheduled scheduled, UnaryOperator<String> placeholders) {
        String cron = placeholders.apply(scheduled.cron());
        String interval = placeholders.apply(scheduled.fixedRateString() + scheduled.fixedDelayString());
        long fixed = Math.max(scheduled.fixedRate(), scheduled.fixedDelay());
        if (CronExpression.isValidExpression(cron)) {
            CronExpression times = CronExpression.parse(cron);
            String zone = placeholders.apply(scheduled.zone());
            ZoneId zoneId = zone.isEmpty()
                    ? ZoneId.systemDefault()
                    : StringUtils.parseTimeZoneString(zone).toZoneId();
            List<ZonedDateTime> firings = Stream.iterate(
                            times.next(ZonedDateTime.now(zoneId)), Objects::nonNull, times::next)
                    .limit(32)
                    .toList();
            for (int i = 1; i < firings.size(); i++) {
                outlast(Duration.between(firings.get(i - 1), firings.get(i)));
            }
            periods.add(() -> Optional.ofNullable(
                            times.next(ZonedDateTime.now(zoneId).plus(EARLY)))
                    .map(ZonedDateTime::toEpochSecond)
                    .orElse(0L));
        } else if (fixed > 0 || !interval.isEmpty()) {
            ChronoUnit unit = scheduled.timeUnit().toChronoUnit();
            addInterval(
                    fixed > 0
                            ? Duration.of(fixed, unit)
                            : DurationFormatterUtils.detectAndParse(
                                    interval, DurationFormat.Unit.fromChronoUnit(unit)));
        } else {
            oneOff |= cron.isEmpty();
        }
    }

    private void addInterval(Duration interval) {
        long length = Math.max(1, interval.toMillis());
        outlast(interval);
        AtomicLong last = new AtomicLong();
        // An instance that fires just on a boundary would otherwise meet one period twice, and miss the next.
        long early = Math.min(EARLY.toMillis(), length / 10);
        periods.add(() -> last.updateAndGet(previous -> {
            long now = System.currentTimeMillis();
            return now / length > previous ? now / length : (now + early) / length;
        }));
    }

    private void outlast(Duration interval) {
        longestInterval = Collections.max(List.of(longestInterval, interval));
    }
}
