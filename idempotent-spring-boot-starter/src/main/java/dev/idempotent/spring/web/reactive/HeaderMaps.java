package dev.idempotent.spring.web.reactive;

import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Reads headers through the one means of iteration that links on both Spring 6 and 7. */
final class HeaderMaps {

    private HeaderMaps() {}

    static Map<String, List<String>> of(HttpHeaders headers) {
        Map<String, List<String>> map = new LinkedCaseInsensitiveMap<>();
        headers.forEach((name, values) -> map.put(name, List.copyOf(values)));
        return map;
    }
}
