package dev.idempotent.spring.slice;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.idempotent.Idempotent;
import dev.idempotent.spring.test.AutoConfigureIdempotency;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockHttpServletRequestBuilder;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** No Redis is running for these, and each is repeated to show that it starts empty. */
class TestSupportTest {

    private static void assertFirstCallThenReplay(MockMvc mvc) throws Exception {
        MockHttpServletRequestBuilder request =
                post("/pay").header("Idempotency-Key", "same").content("a");
        mvc.perform(request).andExpect(status().isOk()).andExpect(header().doesNotExist("Idempotent-Replayed"));
        mvc.perform(request).andExpect(header().string("Idempotent-Replayed", "true"));
        mvc.perform(request.content("b")).andExpect(status().is(422));
    }

    @Nested
    @WebMvcTest(properties = "spring.data.redis.port=1")
    @Import(Shop.class)
    class Slice {
        @RepeatedTest(2)
        void handlersAreGuarded(@Autowired MockMvc mvc) throws Exception {
            assertFirstCallThenReplay(mvc);
        }
    }

    @Nested
    @SpringBootTest(properties = "spring.data.redis.port=1")
    @Import(Shop.class)
    @AutoConfigureMockMvc(addFilters = false)
    @AutoConfigureIdempotency
    class WholeApplication {
        @RepeatedTest(2)
        void handlersAreGuarded(@Autowired MockMvc mvc) throws Exception {
            assertFirstCallThenReplay(mvc);
        }
    }

    @SpringBootConfiguration
    @EnableAutoConfiguration
    static class Application {}

    @RestController
    static class Shop {

        @Idempotent(store = "zookeeper")
        @PostMapping("/pay")
        String pay(@RequestBody String body) {
            return body;
        }
    }
}
