package dev.distlock.kotlin

import dev.distlock.DistributedLock
import dev.distlock.OnBusy
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.reactive.asFlow
import kotlinx.coroutines.reactor.asFlux
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.mono
import reactor.core.publisher.Mono

@JvmInline
value class OrderId(val value: Long)

open class Coroutines {

	@DistributedLock(key = "#p0")
	open fun plain(id: OrderId, held: () -> Set<String>) = held()

	@DistributedLock(key = "#ids")
	open fun listed(ids: List<Any>, held: () -> Set<String>) = held()

	@DistributedLock(key = "#ids.![value]")
	open fun cured(ids: List<OrderId>, held: () -> Set<String>) = held()

	@DistributedLock(key = "#key", waitTime = "40s")
	open suspend fun await(key: String, work: Mono<String>): String = work.awaitSingle()

	@DistributedLock(key = "#key", waitTime = "40s")
	open fun flow(key: String, work: Mono<String>): Flow<String> = work.asFlow()

	@DistributedLock(name = "key", onBusy = OnBusy.SKIP)
	open suspend fun skipped() {
		error("ran")
	}

	@DistributedLock(key = "#key", waitTime = "0", fallback = "instead")
	open suspend fun replaced(key: String): String = "ran $key"

	open suspend fun instead(key: String, cause: RuntimeException): String = "$key ${cause.javaClass.simpleName}"

}

open class ListsValues {

	@DistributedLock(key = "#ids")
	open fun run(ids: List<OrderId>) = ids.size

}

fun viaSuspend(bean: Coroutines, work: Mono<String>): Mono<String> = mono { bean.await("key", work) }

fun viaFlow(bean: Coroutines, work: Mono<String>): Mono<String> = bean.flow("key", work).asFlux().single()

fun whileBusy(bean: Coroutines): Mono<String> = mono {
	bean.skipped()
	bean.replaced("key")
}

fun undeclaredValueClass(bean: Coroutines, held: () -> Set<String>) = bean.listed(listOf(OrderId(7)), held)

fun valueClassKeys(bean: Coroutines, held: () -> Set<String>): List<String> {
	val id = OrderId(7)
	return listOf(bean.plain(id, held), bean.cured(listOf(id), held)).flatten()
}
